// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Walking over the fields of a network header. One description of a header, written against
// either class, both builds and parses it.
#pragma once

#include <span>

#include "hw/types.hpp"

namespace hnsx::engine {

// Between the CPU's order and the network's, for a field of 1, 2, 4 or 8 bytes.
template <size_t Bytes>
constexpr auto swap_bytes(u64 value) {
  if constexpr (Bytes == 1) return static_cast<u8>(value);
  if constexpr (Bytes == 2) return __builtin_bswap16(value);
  if constexpr (Bytes == 4) return __builtin_bswap32(value);
  if constexpr (Bytes == 8) return __builtin_bswap64(value);
}

// The caller has made sure of the room.
class HeaderWriter {
 public:
  explicit HeaderWriter(u8* bytes) : at_(bytes) {}

  template <size_t Bytes>
  void field(u64 value) {
    if constexpr (Bytes == 3) {
      field<1>(value >> 16);
      field<2>(value);
    } else {
      const auto swapped = swap_bytes<Bytes>(value);
      __builtin_memcpy(at_, &swapped, Bytes);
      at_ += Bytes;
    }
  }

  void octets(std::span<const u8> value) {
    __builtin_memcpy(at_, value.data(), value.size());
    at_ += value.size();
  }

 private:
  u8* at_;
};

// The caller has made sure of the length.
class HeaderReader {
 public:
  explicit HeaderReader(const u8* bytes) : at_(bytes) {}

  template <size_t Bytes>
  u64 next() {
    if constexpr (Bytes == 3) {
      const u64 high = next<1>();
      return high << 16 | next<2>();
    } else {
      decltype(swap_bytes<Bytes>(0)) swapped = 0;
      __builtin_memcpy(&swapped, at_, Bytes);
      at_ += Bytes;
      return swap_bytes<Bytes>(swapped);
    }
  }

  template <size_t Bytes, class T>
  void field(T& value) {
    value = static_cast<T>(next<Bytes>());
  }

  void octets(std::span<u8> value) {
    __builtin_memcpy(value.data(), at_, value.size());
    at_ += value.size();
  }

  void skip(size_t bytes) { at_ += bytes; }

 private:
  const u8* at_;
};

}  // namespace hnsx::engine
