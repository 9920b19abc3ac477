// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The outcome of fallible work: a value, or the errno that says why there is none.
#pragma once

#include <optional>
#include <utility>

namespace hnsx {

// Linux's numbers, which are the same on x86-64 and arm64.
enum class [[nodiscard]] Errno : int{
    Ok = 0,        NotPermitted = 1, NoEntry = 2,       Io = 5,         Again = 11,
    NoMemory = 12, Fault = 14,       Busy = 16,         Exists = 17,    NoDevice = 19,
    Invalid = 22,  NoSpace = 28,     NotSupported = 95, TimedOut = 110,
};

constexpr bool failed(Errno status) { return status != Errno::Ok; }

// To and from the kernel's convention: 0, or a negative errno.
constexpr int to_kernel(Errno status) { return -static_cast<int>(status); }
constexpr Errno from_kernel(int status) { return static_cast<Errno>(-status); }

template <class T>
class [[nodiscard]] Result {
 public:
  // Implicit, so that a function returns either one as it is.
  constexpr Result(T value) : value_(std::move(value)) {}
  constexpr Result(Errno error) : error_(error) {}

  constexpr explicit operator bool() const { return value_.has_value(); }
  constexpr Errno error() const { return error_; }

  constexpr T& operator*() { return *value_; }
  constexpr const T& operator*() const { return *value_; }
  constexpr T* operator->() { return &*value_; }
  constexpr const T* operator->() const { return &*value_; }
  constexpr T take() { return std::move(*value_); }

 private:
  std::optional<T> value_;
  Errno error_ = Errno::Ok;
};

}  // namespace hnsx
