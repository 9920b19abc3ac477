// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/fw/mailbox.hpp"

#include "driver/common/poll.hpp"
#include "driver/common/try.hpp"
#include "hw/extensions.hpp"

namespace hnsx::driver {
namespace {

constexpr u32 kPollIntervalUs = 20;
constexpr u32 kTimeoutMs = 10'000;
constexpr u32 kResetCheckIntervalMs = 100;
constexpr u32 kPostTries = 8;
constexpr u32 kPostRetryGapUs = 5000;
constexpr u16 kPolledToken = 0xffff;
constexpr u32 kTokenShift = hw::MB_ST_COMPLETE.width;

hw::MailboxPost describe(Mailbox::Operation operation, u64 in, u64 out) {
  hw::MailboxPost post{};
  hr_reg_write(post, hw::MB_IN_PARAM, in);
  hr_reg_write(post, hw::MB_OUT_PARAM, out);
  hr_reg_write(post, hw::MB_CMD, operation.op);
  hr_reg_write(post, hw::MB_TAG, operation.tag);
  return post;
}

}  // namespace

Mailbox::Mailbox(Bus& bus, CommandQueue& commands, DriverCounters& counters)
    : bus_(bus), commands_(commands), counters_(counters) {
  hnsx_completion_init(&done_);
}

Errno Mailbox::start() {
  ASSIGN_OR_RETURN(buffer_, bus_.allocate(hw::kMailboxSize));
  return Errno::Ok;
}

void Mailbox::use_events(bool on) {
  const os::MutexGuard guard(lock_);
  events_ = on;
}

void Mailbox::on_done(u32 token, u32 status) {
  __atomic_store_n(&last_event_, token << kTokenShift | status, __ATOMIC_RELAXED);
  hnsx_complete(&done_);
}

// An operation that is not answered may yet be carried out, on memory that the caller will free.
template <class Step>
Errno Mailbox::in_turn(Operation operation, Step step) {
  const os::MutexGuard guard(lock_);
  const Result<u32> idle = wait_until_idle();
  const Errno status = idle ? step() : idle.error();
  HNSX_TRACE(mailbox, bus_.name(), static_cast<u32>(operation.op), operation.tag,
             to_kernel(status));
  if (status == Errno::NoDevice) bus_.await_reset();
  return status;
}

Errno Mailbox::send(Operation operation, const void* context, const void* mask, size_t size) {
  return in_turn(operation, [&] {
    fill(context, mask, size);
    return post(operation, buffer_->dma, 0);
  });
}

Errno Mailbox::send_at_once(Operation operation, const void* context, const void* mask,
                            size_t size) {
  return in_turn(operation, [&] {
    fill(context, mask, size);
    return commands_.write(hw::Command::SyncMailbox, describe(operation, buffer_->dma, 0));
  });
}

void Mailbox::fill(const void* context, const void* mask, size_t size) {
  __builtin_memcpy(buffer_->cpu, context, size);
  if (mask) __builtin_memcpy(buffer_->as<u8>() + size, mask, size);
}

Errno Mailbox::query(Operation operation, void* context, size_t size) {
  return in_turn(operation, [&] {
    RETURN_IF_FAILED(post(operation, 0, buffer_->dma));
    __builtin_memcpy(context, buffer_->cpu, size);
    return Errno::Ok;
  });
}

Errno Mailbox::announce(Operation operation, u64 address) {
  return in_turn(operation, [&] { return post(operation, address, buffer_->dma); });
}

void Mailbox::withdraw(Operation operation) {
  insist(operation, in_turn(operation, [&] { return post(operation, 0, buffer_->dma); }));
}

Errno Mailbox::rewrite_root(const hw::RootAccess& root, u32 tag) {
  return in_turn({root.write, tag}, [&] {
    RETURN_IF_FAILED(post({root.read, tag}, 0, buffer_->dma));
    return post({root.write, tag}, *buffer_->as<u64>() << root.shift, 0);
  });
}

void Mailbox::release(Operation operation) {
  insist(operation, in_turn(operation, [&] { return post(operation, 0, 0); }));
}

void Mailbox::insist(Operation teardown, Errno outcome) {
  if (!failed(outcome) || outcome == Errno::NoDevice) return;
  hnsx_log_error(bus_.log(), "the device did not let go of object %#x (mailbox %#x); resetting it",
                 teardown.tag, static_cast<u32>(teardown.op));
  bus_.await_reset();
}

// Gives the status of the last operation.
Result<u32> Mailbox::wait_until_idle() {
  hw::MailboxStatus status;
  const auto idle = [&]() -> Result<bool> {
    status = {};
    RETURN_IF_FAILED(commands_.read(hw::Command::QueryMailboxStatus, status));
    return !hr_reg_read(status, hw::MB_ST_HW_RUN);
  };
  if (const Errno error = poll_until(idle, kPollIntervalUs, kTimeoutMs); failed(error))
    return give_up(error);
  return hr_reg_read(status, hw::MB_ST_COMPLETE);
}

Result<u32> Mailbox::wait_for_event() {
  u32 event = 0;
  const auto answered = [&]() -> Result<bool> {
    if (!hnsx_completion_wait(&done_, kResetCheckIntervalMs))
      return bus_.is_running() ? Result(false) : Errno::NoDevice;
    event = __atomic_load_n(&last_event_, __ATOMIC_RELAXED);
    return event >> kTokenShift == token_;
  };
  if (const Errno error = poll_until(answered, kPollIntervalUs, kTimeoutMs); failed(error))
    return give_up(error);
  return static_cast<u32>(event & hw::MB_ST_COMPLETE.max);
}

Errno Mailbox::give_up(Errno cause) {
  if (cause == Errno::NoDevice) return cause;
  counters_.add(Counter::MailboxErrors);
  hnsx_log_error(bus_.log(), "the mailbox does not answer; resetting the device");
  return Errno::NoDevice;
}

Errno Mailbox::post(Operation operation, u64 in, u64 out) {
  hw::MailboxPost post = describe(operation, in, out);
  hr_reg_write(post, hw::MB_TOKEN, events_ ? ++token_ : kPolledToken);
  hr_reg_write(post, hw::MB_EVENT_EN, events_);
  // Firmware answers "timeout" while it is busy with an earlier operation.
  Errno posted = commands_.write(hw::Command::PostMailbox, post);
  for (u32 tries = 1; posted == Errno::TimedOut && tries < kPostTries; tries++) {
    hnsx_sleep_us(kPostRetryGapUs);
    posted = commands_.write(hw::Command::PostMailbox, post);
  }
  RETURN_IF_FAILED(posted);

  const Result<u32> status = events_ ? wait_for_event() : wait_until_idle();
  if (!status) return status.error();
  if (*status == hw::kMailboxSuccess) return Errno::Ok;
  counters_.add(Counter::MailboxErrors);
  // The engine also refuses what users ask for, such as a CQ that is too small for its entries.
  const auto log = bus_.raw().has_extensions ? hnsx_log_debug : hnsx_log_error;
  log(bus_.log(), "mailbox %#x on object %#x failed with status %u", static_cast<u32>(operation.op),
      operation.tag, *status);
  return *status == hw::kMailboxNoMemory ? Errno::NoMemory : Errno::Io;
}

}  // namespace hnsx::driver
