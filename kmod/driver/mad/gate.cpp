// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/mad/gate.hpp"

#include "driver/mad/notice.hpp"
#include "driver/objects/cq.hpp"
#include "queue/completion.hpp"

namespace hnsx::driver {
namespace {

constexpr u64 kTick = MadWindow::kSecond / 4;

// An IPv4 header lies at the end of the room for an IPv6 one.
Gid source_in(const u8* grh, bool ipv4) {
  constexpr size_t kIpv6SourceAt = 8, kIpv4SourceAt = 32, kIpv4Size = 4;
  Gid source{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  const size_t size = ipv4 ? kIpv4Size : source.size();
  std::copy_n(grh + (ipv4 ? kIpv4SourceAt : kIpv6SourceAt), size, source.end() - size);
  return source;
}

PostOutcome post_one(WorkQueues& queues, const hnsx_send_request& request) {
  return queues.post_send(Single(request).requests());
}

}  // namespace

Result<os::Box<QpFilter>> MadGate::create(const Setup& setup, const int* window_size) {
  auto gate = os::make<MadGate>(setup, window_size);
  if (!gate) return Errno::NoMemory;
  ASSIGN_OR_RETURN(gate->slots_, setup.device.bus.allocate(kOwnSends * sizeof(MadBytes)));
  gate->early_ids_ = os::make_array<u64>(setup.poster_sends);
  if (!gate->early_ids_) return Errno::NoMemory;
  return os::Box<QpFilter>(std::move(gate));
}

MadGate::MadGate(const Setup& setup, const int* window_size)
    : device_(setup.device),
      setup_(setup),
      window_size_(window_size),
      window_(device_.counters, device_.bus.name()) {
  hnsx_timer_init(&tick_, os::call<MadGate, &MadGate::defer_tending>, this);
}

// The window is empty, so the worker will not start the timer again.
MadGate::~MadGate() { hnsx_timer_cancel(&tick_); }

PostOutcome MadGate::post(Requests<hnsx_send_request> requests) {
  const os::IrqSpinGuard guard(lock_);
  const int setting = __atomic_load_n(window_size_, __ATOMIC_RELAXED);
  window_.resize(setting < 0 ? std::max(setup_.receives / 4, 1U) : setting);
  const bool was_ticking = !window_.is_empty();

  PostOutcome outcome{Errno::Ok, false};
  for (hnsx_send_request request;
       !failed(outcome.status) && requests.next(requests.cursor, &request);) {
    if (!keep_locked(request)) outcome = post_one(setup_.queues, request);
  }
  transmit_locked();
  if (!was_ticking && !window_.is_empty()) hnsx_timer_start(&tick_, hnsx_now() + kTick);
  // No need to notify the CQ's owner if a copy is in flight: its completion will.
  if (early_count_ > 0 && copies_posted_ == copies_completed_) defer_tending();
  return outcome;
}

bool MadGate::keep_locked(const hnsx_send_request& request) {
  lock_.assert_held();
  Mad mad;
  if (!running_ || early_count_ == setup_.poster_sends || !read(request, mad) ||
      !window_.keep(mad, hnsx_now()))
    return false;
  early_ids_[(first_early_ + early_count_++) % setup_.poster_sends] = request.wr_id;
  return true;
}

bool MadGate::read(const hnsx_send_request& request, Mad& mad) const {
  if (request.opcode != HNSX_WR_SEND || (request.flags & queue::kSendInline) ||
      queue::total_length(segments_of(request)) != mad.bytes.size())
    return false;
  u8* next = mad.bytes.data();
  for (const hnsx_sge& segment : segments_of(request)) {
    if (segment.length == 0) continue;
    if (!device_.bus.read_outgoing(segment.addr, {next, segment.length})) return false;
    next += segment.length;
  }
  mad.path = *request.path;
  mad.remote_qpn = request.remote_qpn;
  mad.remote_qkey = request.remote_qkey;
  mad.lkey = request.sges[0].lkey;  // the MAD layer's key for all DMA addresses
  return true;
}

// A copy that is refused counts as lost, and is sent again after its timeout.
void MadGate::transmit_locked() {
  lock_.assert_held();
  while (copies_posted_ - copies_completed_ < kOwnSends) {
    const Mad* mad = window_.release(hnsx_now());
    if (!mad) return;
    const u32 slot = copies_posted_ % kOwnSends;
    slots_->as<MadBytes>()[slot] = mad->bytes;
    const hnsx_sge segment{slots_->dma + slot * sizeof(MadBytes), sizeof(MadBytes), mad->lkey};
    const hnsx_path path = is_notice(mad->bytes) ? device_.path_to_self(mad->path) : mad->path;
    const PostOutcome outcome = post_one(setup_.queues, {.wr_id = copy_id(),
                                                         .sges = &segment,
                                                         .sge_count = 1,
                                                         .opcode = HNSX_WR_SEND,
                                                         .flags = queue::kSendSignaled,
                                                         .remote_qpn = mad->remote_qpn,
                                                         .remote_qkey = mad->remote_qkey,
                                                         .path = &path});
    if (!failed(outcome.status)) copies_posted_++;
  }
}

void MadGate::on_receive(const hw::Sge& buffer, u32 length, bool ipv4) {
  constexpr u32 kWhole = kGrhSize + sizeof(MadBytes);
  if (length < kWhole || hr_reg_read(buffer, hw::SGE_LEN) < kWhole) return;
  std::array<u8, kWhole> received;
  if (!device_.bus.read_incoming(hr_reg_read(buffer, hw::SGE_ADDR), received)) return;
  const u8* grh = received.data();
  const os::IrqSpinGuard guard(lock_);
  window_.on_receive(*reinterpret_cast<const MadBytes*>(grh + kGrhSize), source_in(grh, ipv4),
                     hnsx_now());
  transmit_locked();
}

bool MadGate::claims_completion(u64 wr_id) {
  if (wr_id != copy_id()) return false;
  const os::IrqSpinGuard guard(lock_);
  copies_completed_++;
  transmit_locked();
  return true;
}

std::optional<hnsx_wc> MadGate::take_completion() {
  const os::IrqSpinGuard guard(lock_);
  if (early_count_ == 0) return std::nullopt;
  early_count_--;
  const u32 oldest = std::exchange(first_early_, (first_early_ + 1) % setup_.poster_sends);
  return hnsx_wc{.wr_id = early_ids_[oldest],
                 .qp_owner = setup_.qp_owner,
                 .status = static_cast<u8>(queue::WcStatus::Success),
                 .opcode = static_cast<u8>(queue::WcOpcode::Send)};
}

bool MadGate::has_completions() {
  const os::IrqSpinGuard guard(lock_);
  return early_count_ > 0;
}

void MadGate::on_state(hw::QpState state) {
  const os::IrqSpinGuard guard(lock_);
  running_ = state == hw::QpState::Rts;
  if (!running_) window_.clear();
  // A reset discards completions.
  if (state == hw::QpState::Reset) copies_posted_ = copies_completed_ = early_count_ = 0;
}

void MadGate::on_gid_change(u32 index) {
  const os::IrqSpinGuard guard(lock_);
  window_.cancel_from(index);
  transmit_locked();
}

void MadGate::defer_tending() { device_.events.defer(tending_); }

// Also tells the CQ's owner of early completions, which a post itself must not do.
void MadGate::tend() {
  {
    const os::IrqSpinGuard guard(lock_);
    window_.expire(hnsx_now());
    transmit_locked();
    if (!window_.is_empty()) hnsx_timer_start(&tick_, hnsx_now() + kTick);
    if (early_count_ == 0) return;
  }
  setup_.send_cq.announce_completion();
}

}  // namespace hnsx::driver
