// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/objects/paged_memory.hpp"

#include <tuple>

#include "os/cpu.h"

namespace hnsx::driver {

using hw::PageAnswer;

static_assert(HNSX_PAGE_PRESENT == hw::kPagePresent && HNSX_PAGE_WRITABLE == hw::kPageWritable);

void FaultedQp::answer(Bus& bus, PageAnswer answer) const {
  hw::PageDoorbell doorbell{};
  hr_reg_write(doorbell, hw::PAGE_DB_QPN, qpn);
  hr_reg_write(doorbell, hw::PAGE_DB_TOKEN, token);
  hr_reg_write(doorbell, hw::PAGE_DB_ANSWER, answer);
  bus.write64(hw::kRegPageDoorbell, std::bit_cast<u64>(doorbell));
}

constinit const hnsx_mirror_ops PagedMemory::kMirrorOps{
    .unmap = [](void* self, u64 start, u64 end,
                bool may_sleep) { static_cast<PagedMemory*>(self)->unmap(start, end, may_sleep); },
    .map =
        [](void* owner, hnsx_mirror_run* run, const u64* entries) {
          PagedMemory& self = *static_cast<PagedMemory*>(owner);
          return self.table_.map(self.user_page_of(run->address), {entries, run->pages},
                                 self.use_ == Use::Write ? hw::kPageFlags : hw::kPagePresent,
                                 *static_cast<PageTable::Spare*>(run->spare));
        },
    .grow =
        [](void* self, hnsx_mirror_run* run) {
          return static_cast<PagedMemory*>(self)->table_.grow(
              *static_cast<PageTable::Spare*>(run->spare));
        },
};

PagedMemory::PagedMemory(Device& device, u32 key, const hnsx_user_range& range, Use use)
    : device_(device), key_(key), range_(range), use_(use) {}

PagedMemory::~PagedMemory() {
  constexpr u32 kPollUs = 100;
  is_closing_ = true;
  while (holds_ != 0) hnsx_sleep_us(kPollUs);
  for (Worker& worker : workers_) worker.work.cancel();
  while (const os::Box<Request> request{queue_.pop()})
    if (request->qp) request->qp->answer(device_.bus, PageAnswer::Later);
  if (mirror_) hnsx_mirror_close(mirror_);
}

Errno PagedMemory::open() {
  RETURN_IF_FAILED(table_.create(pages_));
  return from_kernel(hnsx_mirror_open(user_start_, user_start_ + (pages_ << page_shift_),
                                      &kMirrorOps, this, &mirror_));
}

PagedMemory::Hold PagedMemory::hold() {
  holds_++;
  return {*this, true};
}

void PagedMemory::submit(os::Box<Request> request) {
  const os::IrqSpinGuard guard(lock_);
  queue_.push(request.release());
  Worker* const idle = std::ranges::find(workers_, false, &Worker::is_busy);
  if (idle == workers_.end()) return;
  idle->is_busy = true;
  device_.events.defer_paging(idle->work);
}

// A long prefetch goes to the back of the queue after each run, behind any faults.
os::Box<PagedMemory::Request> PagedMemory::next_request(Worker& worker,
                                                        os::Box<Request> unfinished) {
  const os::IrqSpinGuard guard(lock_);
  if (unfinished) queue_.push(unfinished.release());
  worker.is_busy = !queue_.empty() && !is_closing_;
  return os::Box<Request>(worker.is_busy ? queue_.pop() : nullptr);
}

void PagedMemory::serve(Worker& worker) {
  for (os::Box<Request> request; (request = next_request(worker, std::move(request)));
       hnsx_cpu_offer()) {
    if (request->qp) {
      const PageAnswer answer = resolve(*request);
      constexpr const char* kAnswers[] = {"mapped", "denied", "later"};
      HNSX_TRACE(page_fault, device_.bus.name(), request->qp->qpn, key_, request->address,
                 request->length, kAnswers[static_cast<u8>(answer)]);
      const os::BhGuard bh;  // so that the engine goes on now, and not from ksoftirqd
      request->qp->answer(device_.bus, answer);
    } else if (!failed(prefetch_run(*request)) && request->length != 0) {
      continue;
    }
    request.reset();
  }
}

// A run ends with its table, at the latest.
u64 PagedMemory::end_of_run(const Request& request) const {
  const u64 first = page_of(request.address);
  const u64 bytes = (request.address & ((u64{1} << page_shift_) - 1)) + request.length;
  return std::min({first + div_round_up(bytes, u64{1} << page_shift_), pages_,
                   round_up(first + 1, hw::kPageTableEntries)});
}

// Only the first page is sure to be needed, so no other may make the fault fail.
PageAnswer PagedMemory::resolve(const Request& fault) {
  const u64 first = page_of(fault.address);
  if (first >= pages_ || fault.length == 0) return PageAnswer::Denied;
  const u64 end = end_of_run(fault);
  device_.counters.add(Counter::OdpFaults);
  Errno status = bring_in(first, end, fault.kind);
  if (failed(status) && end > first + 1) status = bring_in(first, first + 1, fault.kind);

  if (status == Errno::NoMemory) return PageAnswer::Later;
  if (!failed(status) || status == Errno::Again) return PageAnswer::Mapped;
  device_.counters.add(Counter::OdpFaultErrors);
  return PageAnswer::Denied;
}

Errno PagedMemory::prefetch(Request request) {
  for (; request.length != 0 && !is_closing_; hnsx_cpu_offer())
    RETURN_IF_FAILED(prefetch_run(request));
  return Errno::Ok;
}

// Pages that keep changing are left to the device's faults.
Errno PagedMemory::prefetch_run(Request& request) {
  const u64 first = page_of(request.address), end = end_of_run(request);
  const Errno status = bring_in(first, end, request.kind);
  if (failed(status) && status != Errno::Again) return status;
  if (!failed(status)) device_.counters.add(Counter::OdpPrefetches, end - first);

  const u64 done =
      (((request.address >> page_shift_) + end - first) << page_shift_) - request.address;
  request.address += done;
  request.length -= std::min(done, request.length);
  return Errno::Ok;
}

Errno PagedMemory::bring_in(u64 first, u64 end, hnsx_fault_kind kind) {
  PageTable::Spare spare;
  const auto fault = [&](hnsx_mirror_run& run, u64 from, u64 to) {
    run.address = user_start_ + (from << page_shift_);
    run.pages = to - from;
    run.spare = &spare;
    return from_kernel(hnsx_mirror_fault(mirror_, &run));
  };
  hnsx_mirror_run run{.kind = kind};
  RETURN_IF_FAILED(fault(run, first, end));

  // The rest of a huge page is there already, and mapping it now saves as many faults.
  const u64 table = first - hw::index_in_table(first, 1);
  const u64 table_end = std::min(table + hw::kPageTableEntries, pages_);
  run.kind = HNSX_FAULT_NONE;
  if (run.is_huge && end - first < table_end - table) std::ignore = fault(run, table, table_end);
  return Errno::Ok;
}

// A page may be marked dirty before the device's last write to it: whoever cleans it must first
// invalidate it, and so waits for this.
void PagedMemory::unmap(u64 start, u64 end, bool may_sleep) {
  PageTable::Removed removed;
  table_.unmap({user_page_of(start), user_page_of(end - 1) + 1, hnsx_mirror_mark_dirty, may_sleep},
               removed);
  if (removed.pages == 0 && removed.tables.empty()) return;
  hnsx_bus& bus = device_.bus.raw();
  bus.ops->wait_for_copies(&bus, key_);
  if (!is_closing_) device_.counters.add(Counter::OdpInvalidations, removed.pages);
}

}  // namespace hnsx::driver
