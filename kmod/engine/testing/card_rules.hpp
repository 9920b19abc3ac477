// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Nobody knows what silicon does when it is asked something that the mainline driver never asks, so
// an imitated card refuses it.
#pragma once

#include "engine/testing/test_engine.h"
#include "hw/mailbox.hpp"

namespace hnsx::engine {

// Says what is unheard of in a mailbox operation, or gives null.
const char* objection_to(const hw::MailboxPost& post, bool at_once, const hnsx_imitation& card);

}  // namespace hnsx::engine
