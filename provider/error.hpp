// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Constructors throw when they fail, and ops.cpp turns that into errno. Nothing else throws:
// other verbs return 0 or a positive errno, as their callers expect.
#pragma once

#include <system_error>

namespace hnsx::provider {

[[noreturn]] inline void fail(int error) {
  throw std::system_error(error, std::generic_category());
}

inline void check(int error) {
  if (error != 0) fail(error);
}

}  // namespace hnsx::provider
