// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Typed access to the bit fields of hardware structures.
//
// Bits are numbered across the whole structure, in little-endian 32-bit words. These do not
// compile: a field of another structure, a value of another type, hr_reg_enable on a field wider
// than a bit, a field that overruns its structure, and (with optimisation on, as in all our
// builds) a constant that does not fit. A run-time value is cut to the field, as indices need.
#pragma once

#include <algorithm>
#include <concepts>
#include <type_traits>

#include "hw/types.hpp"

namespace hnsx::hw {

static_assert(std::endian::native == std::endian::little, "the words below are in CPU order");

// The base of every hardware structure. Value-initialise one to start from zeroes.
template <size_t Size>
struct Words {
  static_assert(Size % sizeof(u32) == 0);
  u32 words[Size / sizeof(u32)];
};

template <unsigned Width>
using NumberOfWidth =
    std::conditional_t<Width == 1, bool, std::conditional_t<(Width <= 32), u32, u64>>;

// Bits Hi..Lo of Ctx hold a T, less its low `Shift` bits.
template <class Ctx, unsigned Hi, unsigned Lo, class T = NumberOfWidth<Hi - Lo + 1>,
          unsigned Shift = 0>
struct Field {
  static_assert(Lo <= Hi && Hi < 8 * sizeof(Ctx), "the field lies outside its structure");
  static_assert(Hi - Lo + 1 + Shift <= 8 * sizeof(T), "the field is wider than its type");
  static constexpr unsigned width = Hi - Lo + 1;
  static constexpr u64 max = ~u64{0} >> (64 - width);
};

template <class Ctx, unsigned N>
using Bit = Field<Ctx, N, N>;

// A DMA address, stored without the low bits that its alignment makes zero.
template <class Ctx, unsigned Hi, unsigned Lo>
using Address = Field<Ctx, Hi, Lo, u64, 64 - (Hi - Lo + 1)>;

// A GID or a MAC address, stored byte for byte.
template <class Ctx, unsigned Hi, unsigned Lo, class T>
struct Octets {
  static_assert(Lo % 8 == 0 && Hi - Lo + 1 == 8 * sizeof(T) && Hi < 8 * sizeof(Ctx));
};

// Flags take bool, enumerations their own type, and numbers any integer.
template <class V, class T>
concept ValueOf = std::same_as<V, T> ||
    (std::integral<V> && !std::same_as<V, bool> && std::integral<T> && !std::same_as<T, bool>);

namespace detail {

[[gnu::error("the constant does not fit the field")]] void constant_does_not_fit();

constexpr u32 word_mask(unsigned hi, unsigned lo) { return (~0U >> (31 - (hi - lo))) << (lo % 32); }

template <unsigned Hi, unsigned Lo>
[[gnu::always_inline]] constexpr void insert(u32* words, u64 bits) {
  constexpr unsigned last = std::min(Hi, Lo | 31);
  constexpr u32 mask = word_mask(last, Lo);
  words[Lo / 32] = (words[Lo / 32] & ~mask) | ((static_cast<u32>(bits) << (Lo % 32)) & mask);
  if constexpr (last < Hi) insert<Hi, last + 1>(words, bits >> (last + 1 - Lo));
}

template <unsigned Hi, unsigned Lo>
[[gnu::always_inline]] constexpr u64 extract(const u32* words) {
  constexpr unsigned last = std::min(Hi, Lo | 31);
  u64 bits = (words[Lo / 32] & word_mask(last, Lo)) >> (Lo % 32);
  if constexpr (last < Hi) bits |= extract<Hi, last + 1>(words) << (last + 1 - Lo);
  return bits;
}

}  // namespace detail

template <class C, unsigned Hi, unsigned Lo, class T, unsigned Shift, ValueOf<T> V>
[[gnu::always_inline]] constexpr void hr_reg_write(C& ctx, Field<C, Hi, Lo, T, Shift> field,
                                                   V value) {
  const u64 bits = static_cast<u64>(value) >> Shift;
  if (__builtin_constant_p(bits) && bits > field.max) detail::constant_does_not_fit();
  detail::insert<Hi, Lo>(ctx.words, bits);
}

template <class C, unsigned Hi, unsigned Lo, class T, unsigned Shift>
[[gnu::always_inline]] constexpr T hr_reg_read(const C& ctx, Field<C, Hi, Lo, T, Shift>) {
  return static_cast<T>(detail::extract<Hi, Lo>(ctx.words) << Shift);
}

template <class C, unsigned N>
constexpr void hr_reg_enable(C& ctx, Bit<C, N>) {
  detail::insert<N, N>(ctx.words, 1);
}

template <class C, unsigned Hi, unsigned Lo, class T, unsigned Shift>
constexpr void hr_reg_clear(C& ctx, Field<C, Hi, Lo, T, Shift>) {
  detail::insert<Hi, Lo>(ctx.words, 0);
}

template <class C, unsigned Hi, unsigned Lo, class T>
void hr_reg_write(C& ctx, Octets<C, Hi, Lo, T>, const T& value) {
  __builtin_memcpy(reinterpret_cast<u8*>(ctx.words) + Lo / 8, &value, sizeof(T));
}

template <class C, unsigned Hi, unsigned Lo, class T>
T hr_reg_read(const C& ctx, Octets<C, Hi, Lo, T>) {
  T value;
  __builtin_memcpy(&value, reinterpret_cast<const u8*>(ctx.words) + Lo / 8, sizeof(T));
  return value;
}

template <class C, unsigned Hi, unsigned Lo, class T>
void hr_reg_clear(C& ctx, Octets<C, Hi, Lo, T> field) {
  hr_reg_write(ctx, field, T{});
}

}  // namespace hnsx::hw
