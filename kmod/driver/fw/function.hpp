// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The commands that ready the PCI function before any queue exists, and that clear it at the end.
#pragma once

#include "driver/fw/caps.hpp"
#include "driver/fw/command_queue.hpp"

namespace hnsx::driver {

Result<Caps> configure_function(Bus& bus, CommandQueue& commands);

// Once this succeeds, the device has forgotten every address but the command queue's.
Errno clear_functions(CommandQueue& commands, const Caps& caps);

}  // namespace hnsx::driver
