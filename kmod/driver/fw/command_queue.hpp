// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The command queue: one command at a time, answered in place.
#pragma once

#include <span>

#include "driver/common/counters.hpp"
#include "driver/fw/bus.hpp"
#include "hw/command.hpp"
#include "os/mutex.hpp"

namespace hnsx::driver {

class CommandQueue : os::NonMovable {
 public:
  CommandQueue(Bus& bus, DriverCounters& counters) : bus_(bus), counters_(counters) {}
  ~CommandQueue();

  Errno start();

  // A command has one descriptor for each body. Errno::NoDevice means that it was not answered,
  // and that a reset is on its way.
  template <class... Body>
  Errno write(hw::Command command, const Body&... body) {
    std::array bodies{std::bit_cast<hw::CommandBody>(body)...};
    return execute(command, Direction::Write, bodies);
  }

  // The bodies carry the question there and the answer back.
  template <class... Body>
  Errno read(hw::Command command, Body&... body) {
    std::array bodies{std::bit_cast<hw::CommandBody>(body)...};
    const Errno status = execute(command, Direction::Read, bodies);
    const hw::CommandBody* answer = bodies.data();
    ((body = std::bit_cast<Body>(*answer++)), ...);
    return status;
  }

  Errno read_all(hw::Command command, std::span<hw::CommandBody> bodies) {
    return execute(command, Direction::Read, bodies);
  }

 private:
  enum class Direction : u8 { Write, Read };

  Errno execute(hw::Command command, Direction direction, std::span<hw::CommandBody> bodies);
  Errno execute_locked(hw::Command command, Direction direction, std::span<hw::CommandBody> bodies);
  Errno submit(hw::Command command);
  void announce(u64 base, u32 depth);
  hw::CommandDescriptor& descriptor(u32 index) const;

  Bus& bus_;
  DriverCounters& counters_;
  DmaBlock ring_;
  os::Mutex<CommandQueue> lock_{"hnsx command queue"};  // guards the ring and head_
  u32 head_ = 0;
};

}  // namespace hnsx::driver
