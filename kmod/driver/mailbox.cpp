// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/mailbox.hpp"

#include "driver/poll.hpp"
#include "driver/try.hpp"

namespace hnsx::driver {
namespace {

constexpr u32 kPollIntervalUs = 20;
constexpr u32 kTimeoutMs = 10'000;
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

Mailbox::Mailbox(Bus& bus, CommandQueue& commands) : bus_(bus), commands_(commands) {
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

Errno Mailbox::send(Operation operation, const void* context, const void* mask, size_t size) {
  const os::MutexGuard guard(lock_);
  RETURN_IF_FAILED(fill(context, mask, size));
  return post(operation, buffer_->dma, 0);
}

Errno Mailbox::send_at_once(Operation operation, const void* context, const void* mask,
                            size_t size) {
  const os::MutexGuard guard(lock_);
  RETURN_IF_FAILED(fill(context, mask, size));
  return commands_.write(hw::Command::SyncMailbox, describe(operation, buffer_->dma, 0));
}

Errno Mailbox::fill(const void* context, const void* mask, size_t size) {
  RETURN_IF_FAILED(wait_until_idle().error());
  __builtin_memcpy(buffer_->cpu, context, size);
  if (mask) __builtin_memcpy(buffer_->as<u8>() + size, mask, size);
  return Errno::Ok;
}

Errno Mailbox::query(Operation operation, void* context, size_t size) {
  const os::MutexGuard guard(lock_);
  RETURN_IF_FAILED(wait_until_idle().error());
  RETURN_IF_FAILED(post(operation, 0, buffer_->dma));
  __builtin_memcpy(context, buffer_->cpu, size);
  return Errno::Ok;
}

Errno Mailbox::announce(Operation operation, u64 address) {
  const os::MutexGuard guard(lock_);
  RETURN_IF_FAILED(wait_until_idle().error());
  return post(operation, address, 0);
}

// Teardown cannot fail, so all that is left to do is to say so.
void Mailbox::withdraw(Operation operation) {
  const os::MutexGuard guard(lock_);
  if (!wait_until_idle() || failed(post(operation, 0, buffer_->dma)))
    hnsx_log_error(bus_.log(), "the device did not let go of object %#x (mailbox %#x)",
                   operation.tag, static_cast<u32>(operation.op));
}

// Gives the status of the last operation.
Result<u32> Mailbox::wait_until_idle() {
  hw::MailboxStatus status;
  const auto idle = [&]() -> Result<bool> {
    status = {};
    RETURN_IF_FAILED(commands_.read(hw::Command::QueryMailboxStatus, status));
    return !hr_reg_read(status, hw::MB_ST_HW_RUN);
  };
  RETURN_IF_FAILED(poll_until(idle, kPollIntervalUs, kTimeoutMs));
  return hr_reg_read(status, hw::MB_ST_COMPLETE);
}

// Passes over the late events of operations that timed out.
Result<u32> Mailbox::wait_for_event() {
  while (hnsx_completion_wait(&done_, kTimeoutMs)) {
    const u32 event = __atomic_load_n(&last_event_, __ATOMIC_RELAXED);
    if (event >> kTokenShift == token_) return static_cast<u32>(event & hw::MB_ST_COMPLETE.max);
  }
  return Errno::TimedOut;
}

Errno Mailbox::post(Operation operation, u64 in, u64 out) {
  hw::MailboxPost post = describe(operation, in, out);
  hr_reg_write(post, hw::MB_TOKEN, ++token_);
  hr_reg_write(post, hw::MB_EVENT_EN, events_);
  RETURN_IF_FAILED(commands_.write(hw::Command::PostMailbox, post));

  const auto op = static_cast<u32>(operation.op);
  const Result<u32> status = events_ ? wait_for_event() : wait_until_idle();
  if (!status) {
    hnsx_log_error(bus_.log(), "mailbox %#x was not answered", op);
    return status.error();
  }
  if (*status == hw::kMailboxSuccess) return Errno::Ok;
  hnsx_log_debug(bus_.log(), "mailbox %#x on object %#x: status %u", op, operation.tag, *status);
  return Errno::Io;
}

}  // namespace hnsx::driver
