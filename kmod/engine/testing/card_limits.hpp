// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What an imitated card reports of itself.
#pragma once

#include <optional>
#include <span>

#include "engine/common/traits.hpp"
#include "engine/control/answer.hpp"
#include "engine/testing/test_engine.h"

namespace hnsx::engine {

Traits traits_of(const hnsx_imitation& card);

// Gives nothing for a command that is not one of the queries of bring-up.
std::optional<hw::CommandStatus> describe_card(const hnsx_imitation& card,
                                               const hnsx_engine_settings& settings,
                                               hw::Command command, u32 ceq_count,
                                               std::span<hw::CommandBody> bodies);

}  // namespace hnsx::engine
