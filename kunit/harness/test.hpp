// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// KUnit cases in C++, spelt as in GoogleTest:
//
//   TEST(stash, is_off_without_the_capability) {
//     ASSERT_TRUE(cq);
//     EXPECT_EQ(cq->depth(), 64);
//   }
//
// A failed ASSERT returns from the function that it is in, so destructors run.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

extern "C" {
#include "harness/case.h"
}

namespace hnsx::test {

struct Check {
  const char* file;
  int line;
  const char* text;
};

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

// Wide enough to compare any two integers by value, whatever their signs.
template <Number T>
constexpr __int128 widen(T value) {
  return static_cast<__int128>(value);
}

inline bool expect(const Check& check, bool holds) {
  if (!holds) hnsx_kunit_fail(check.file, check.line, "%s", check.text);
  return holds;
}

template <class A, class B, class Compare>
bool expect_that(const Check& check, const A& a, const B& b, Compare compare) {
  if constexpr (Number<A> && Number<B>) {
    if (compare(widen(a), widen(b))) return true;
    const auto left = static_cast<long long>(a);
    const auto right = static_cast<long long>(b);
    hnsx_kunit_fail(check.file, check.line, "%s, but they are %lld (%#llx) and %lld (%#llx)",
                    check.text, left, left, right, right);
    return false;
  } else {
    return expect(check, compare(a, b));
  }
}

inline bool expect_same_bytes(const Check& check, const void* a, const void* b, std::size_t size) {
  const auto* left = static_cast<const unsigned char*>(a);
  const auto* right = static_cast<const unsigned char*>(b);
  for (std::size_t i = 0; i < size; ++i) {
    if (left[i] == right[i]) continue;
    hnsx_kunit_fail(check.file, check.line, "%s, but byte %zu is 0x%02x and 0x%02x", check.text, i,
                    left[i], right[i]);
    return false;
  }
  return true;
}

}  // namespace hnsx::test

#define TEST(suite, name)                                                                    \
  static void suite##_##name(kunit*);                                                        \
  static constexpr hnsx_kunit_case suite##_##name##_case{#suite, #name, suite##_##name};     \
  [[gnu::used, gnu::no_reorder,                                                              \
    gnu::section(".hnsx_kunit_case")]] static constinit const auto* suite##_##name##_entry = \
      &suite##_##name##_case;                                                                \
  static void suite##_##name(kunit*)

#define HNSX_EXPECT_THAT(a, op, b)                                         \
  ::hnsx::test::expect_that({__FILE__, __LINE__, #a " " #op " " #b}, a, b, \
                            [](const auto& x, const auto& y) { return x op y; })

// Each is an expression that says whether the expectation held.
#define EXPECT_TRUE(...) \
  ::hnsx::test::expect({__FILE__, __LINE__, #__VA_ARGS__}, static_cast<bool>(__VA_ARGS__))
#define EXPECT_FALSE(...) EXPECT_TRUE(!(__VA_ARGS__))
#define EXPECT_EQ(a, b) HNSX_EXPECT_THAT(a, ==, b)
#define EXPECT_NE(a, b) HNSX_EXPECT_THAT(a, !=, b)
#define EXPECT_LT(a, b) HNSX_EXPECT_THAT(a, <, b)
#define EXPECT_LE(a, b) HNSX_EXPECT_THAT(a, <=, b)
#define EXPECT_MEMEQ(a, b, size) \
  ::hnsx::test::expect_same_bytes({__FILE__, __LINE__, "bytes at " #a " == at " #b}, a, b, size)

#define HNSX_RETURN_UNLESS(held) \
  do {                           \
    if (!(held)) return;         \
  } while (false)

#define ASSERT_TRUE(...) HNSX_RETURN_UNLESS(EXPECT_TRUE(__VA_ARGS__))
#define ASSERT_FALSE(...) HNSX_RETURN_UNLESS(EXPECT_FALSE(__VA_ARGS__))
#define ASSERT_EQ(a, b) HNSX_RETURN_UNLESS(EXPECT_EQ(a, b))
