// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/fw/command_queue.hpp"

#include "driver/common/poll.hpp"
#include "driver/common/try.hpp"
#include "hw/ownership.hpp"

namespace hnsx::driver {
namespace {

constexpr u32 kDepth = 1024;
constexpr u32 kPollIntervalUs = 1;
// Firmware may take 35 ms. Giving up costs a reset, so it is given far longer.
constexpr u32 kTimeoutMs = 2000;

Errno errno_of(hw::CommandStatus status) {
  switch (status) {
    case hw::CommandStatus::Success:
      return Errno::Ok;
    case hw::CommandStatus::NotAuthorised:
      return Errno::NotPermitted;
    case hw::CommandStatus::Unknown:
      return Errno::NotSupported;
    case hw::CommandStatus::BadParameter:
      return Errno::Invalid;
    case hw::CommandStatus::Timeout:
      return Errno::TimedOut;
    default:
      return Errno::Io;
  }
}

}  // namespace

CommandQueue::~CommandQueue() {
  if (ring_ && bus_.is_running()) announce(0, 0);
}

Errno CommandQueue::start() {
  ASSIGN_OR_RETURN(ring_, bus_.allocate(kDepth * sizeof(hw::CommandDescriptor)));
  announce(ring_->dma, kDepth);
  // The consumer index goes first, or the device would run what lies between the two.
  bus_.write32(hw::kRegCmdqConsumer, 0);
  bus_.write32(hw::kRegCmdqProducer, 0);
  return Errno::Ok;
}

void CommandQueue::announce(u64 base, u32 depth) {
  bus_.write32(hw::kRegCmdqBaseLow, static_cast<u32>(base));
  bus_.write32(hw::kRegCmdqBaseHigh, base >> 32);
  bus_.write32(hw::kRegCmdqDepth, depth / hw::kCmdqDepthUnit);
}

hw::CommandDescriptor& CommandQueue::descriptor(u32 index) const {
  return ring_->as<hw::CommandDescriptor>()[index % kDepth];
}

Errno CommandQueue::execute(hw::Command command, Direction direction,
                            std::span<hw::CommandBody> bodies) {
  const os::MutexGuard guard(lock_);
  const Errno status = execute_locked(command, direction, bodies);
  HNSX_TRACE(command, bus_.name(), static_cast<u32>(command), to_kernel(status));
  return status;
}

Errno CommandQueue::execute_locked(hw::Command command, Direction direction,
                                   std::span<hw::CommandBody> bodies) {
  lock_.assert_held();
  if (!bus_.is_running()) return Errno::NoDevice;
  u32 index = head_;
  for (const hw::CommandBody& body : bodies) {
    hw::CommandHeader header{};
    hr_reg_write(header, hw::CMD_OPCODE, command);
    hr_reg_enable(header, hw::CMD_FLAG_IN);
    hr_reg_write(header, hw::CMD_FLAG_WR, direction == Direction::Read);
    hr_reg_write(header, hw::CMD_FLAG_NEXT, &body != &bodies.back());
    descriptor(head_) = {header, body};
    head_ = (head_ + 1) % kDepth;
  }
  RETURN_IF_FAILED(submit(command));

  for (hw::CommandBody& body : bodies) {
    const hw::CommandDescriptor& answer = descriptor(index++);
    const hw::CommandStatus status = hr_reg_read(answer.header, hw::CMD_RETVAL);
    if (status != hw::CommandStatus::Success) {
      counters_.add(Counter::CommandErrors);
      hnsx_log_error(bus_.log(), "command %#x failed with status %u", static_cast<u32>(command),
                     static_cast<u32>(status));
      return errno_of(status);
    }
    body = answer.body;
  }
  return Errno::Ok;
}

Errno CommandQueue::submit(hw::Command command) {
  hw::publish_barrier();
  bus_.write32(hw::kRegCmdqProducer, head_);
  const auto consumed = [this]() -> Result<bool> {
    const bool reached = bus_.read32(hw::kRegCmdqConsumer) == head_;
    // A reset zeroes the consumer index, which could be mistaken for an answer.
    return bus_.is_running() ? Result(reached) : Errno::NoDevice;
  };
  const Errno status = poll_until(consumed, kPollIntervalUs, kTimeoutMs);
  if (status == Errno::TimedOut) {
    counters_.add(Counter::CommandErrors);
    hnsx_log_error(bus_.log(), "command %#x was not answered; resetting the device",
                   static_cast<u32>(command));
    bus_.request_reset();
  }
  hw::consume_barrier();
  return failed(status) ? Errno::NoDevice : Errno::Ok;
}

}  // namespace hnsx::driver
