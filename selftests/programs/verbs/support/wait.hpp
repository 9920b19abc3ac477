// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Every wait in the tests is one of these, so that none is endless.
#pragma once

#include <chrono>
#include <functional>

namespace verbs {

// For what must happen. Generous, since it is spent only on a failure.
inline constexpr std::chrono::milliseconds kDeadline{10'000};
// For what must not happen.
inline constexpr std::chrono::milliseconds kQuietPeriod{20};

[[nodiscard]] bool eventually(const std::function<bool()>& condition,
                              std::chrono::milliseconds limit = kDeadline);
[[nodiscard]] bool becomes_readable(int fd, std::chrono::milliseconds limit = kDeadline);

}  // namespace verbs
