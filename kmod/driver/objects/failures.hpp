// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The device's log of failures, in the terms of hnsx-abi.h.
#pragma once

#include "driver/objects/device.hpp"

namespace hnsx::driver {

// See hnsx_device_read_failures. Gives how many there are.
Result<u32> read_failures(Device& device, u64 netns, std::span<hnsx_ib_failure> room);

}  // namespace hnsx::driver
