// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A fuzzer's bytes, read as a series of choices. Past the end they are zero, and zero always
// chooses what is ordinary, so that a short input goes deep.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <span>

#include "hw/types.hpp"

namespace hnsx::fuzz {

class Input {
 public:
  explicit Input(std::span<const u8> bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }

  template <class Number>
  Number any() {
    Number number = 0;
    const size_t size = std::min(sizeof(number), rest_.size());
    std::copy_n(rest_.begin(), size, reinterpret_cast<u8*>(&number));
    rest_ = rest_.subspan(size);
    return number;
  }

  u32 below(u32 bound) { return (bound <= 256 ? any<u8>() : any<u16>()) % bound; }
  bool flag() { return below(2) != 0; }
  bool rarely() { return below(8) == 7; }

  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  // Mostly `usual`, sometimes a neighbour of it, and now and then anything.
  template <class Number>
  Number around(Number usual) {
    switch (below(24)) {
      case 20:
        return usual + 1;
      case 21:
        return usual - 1;
      case 22:
        return usual + any<int8_t>();
      case 23:
        return any<Number>();
      default:
        return usual;
    }
  }

 private:
  std::span<const u8> rest_;
};

}  // namespace hnsx::fuzz
