// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Writing the answer to a command.
#pragma once

#include <span>

#include "hw/command.hpp"

namespace hnsx::engine {

constexpr hw::CommandStatus status_if(bool ok) {
  return ok ? hw::CommandStatus::Success : hw::CommandStatus::BadParameter;
}

// A body in which one field is set.
template <class Body, unsigned Hi, unsigned Lo, class T, class V>
Body only(hw::Field<Body, Hi, Lo, T> field, V value) {
  Body body{};
  hr_reg_write(body, field, value);
  return body;
}

// Fails unless the command came with one descriptor for each part.
template <class... Body>
hw::CommandStatus answer(std::span<hw::CommandBody> bodies, const Body&... parts) {
  if (bodies.size() != sizeof...(parts)) return hw::CommandStatus::BadChain;
  size_t index = 0;
  ((bodies[index++] = std::bit_cast<hw::CommandBody>(parts)), ...);
  return hw::CommandStatus::Success;
}

}  // namespace hnsx::engine
