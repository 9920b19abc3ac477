// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Verbs that allocate throw on failure, and the entry point catches it. Nothing else throws: other
// verbs return 0 or a positive errno, as their callers expect.
#pragma once

#include <cerrno>
#include <memory>
#include <system_error>
#include <utility>

namespace hnsx::provider {

[[noreturn]] inline void fail(int error) {
  throw std::system_error(error, std::generic_category());
}

inline void check(int error) {
  if (error != 0) fail(error);
}

// The kernel sees only handles, so it would mistake another context's object for one of ours.
template <class Context, class Object>
bool is_from(const Context* context, const Object* object) {
  return object && object->context == context;
}

template <class Context, class Object>
Object* require_from(const Context* context, Object* object) {
  if (!is_from(context, object)) fail(EINVAL);
  return object;
}

// For a verb that makes an object.
inline std::nullptr_t refuse(int error) {
  errno = error;
  return nullptr;
}

template <class Action>
int errno_from(Action action) noexcept {
  try {
    action();
    return 0;
  } catch (const std::system_error& error) {
    return error.code().value();
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
}

// Gives null, and sets errno, if the constructor fails.
template <class Object, class... Args>
Object* create(Args&&... args) noexcept {
  std::unique_ptr<Object> object;
  const auto make = [&] { object = std::make_unique<Object>(std::forward<Args>(args)...); };
  if (const int error = errno_from(make)) errno = error;
  return object.release();
}

}  // namespace hnsx::provider
