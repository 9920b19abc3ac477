// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Keeps a child of fork() from using a verb on its parent's context.
#pragma once

#include "common/chain.hpp"
#include "common/error.hpp"
#include "objects/context.hpp"

namespace hnsx::provider {

// EPERM, in the form in which a verb with these arguments reports its errors.
template <class Result, class... Args>
Result not_permitted(Args...) {
  if constexpr (std::is_pointer_v<Result>)
    return refuse(EPERM);
  else if constexpr (!std::is_void_v<Result>)
    return errno = EPERM;
}

template <class Result, class Request>
Result not_permitted(Request* first, Request** refused) {
  return errno = refuse_chain(first, refused, EPERM);
}

template <class Result>
Result not_permitted(int, ibv_wc*) {
  return -(errno = EPERM);
}

template <auto Verb>
struct OwnerOnly;

template <class Result, class Handle, class... Args, Result (*Verb)(Handle*, Args...) noexcept>
struct OwnerOnly<Verb> {
  static Result call(Handle* handle, Args... args) noexcept {
    if (is_inherited(handle)) [[unlikely]]
      return not_permitted<Result>(args...);
    return Verb(handle, args...);
  }
};

// `Verb`, for the process that opened the context of its first argument.
template <auto Verb>
inline constexpr auto owner_only = OwnerOnly<Verb>::call;

}  // namespace hnsx::provider
