// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Recovery from the ECC errors of hip09, which hw/ecc.hpp describes.
#pragma once

#include "driver/fw/mailbox.hpp"

namespace hnsx::driver {

// Asks the device whether a bit has flipped, and if so writes that entry anew.
void scrub_ecc_error(Bus& bus, CommandQueue& commands, Mailbox& mailbox, DriverCounters& counters);

}  // namespace hnsx::driver
