// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Passing a failure on to the caller.
#pragma once

#include "os/result.hpp"

#define RETURN_IF_FAILED(...)                                                         \
  do {                                                                                \
    if (const ::hnsx::Errno status_ = (__VA_ARGS__); failed(status_)) return status_; \
  } while (false)

// Moves the value of a Result into something that exists already.
#define ASSIGN_OR_RETURN(target, ...)     \
  do {                                    \
    auto result_ = (__VA_ARGS__);         \
    if (!result_) return result_.error(); \
    (target) = result_.take();            \
  } while (false)
