// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Walking over the fields of a network header. One description of a header, written against
// either class, both builds and parses it.
#pragma once

#include <span>

#include "hw/types.hpp"

namespace hnsx::engine {

// The caller has made sure of the room.
class HeaderWriter {
 public:
  explicit HeaderWriter(u8* bytes) : at_(bytes) {}

  template <size_t Bytes>
  void field(u64 value) {
    const u64 swapped = __builtin_bswap64(value << (64 - 8 * Bytes));
    __builtin_memcpy(at_, &swapped, Bytes);
    at_ += Bytes;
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
    u64 swapped = 0;
    __builtin_memcpy(&swapped, at_, Bytes);
    at_ += Bytes;
    return __builtin_bswap64(swapped) >> (64 - 8 * Bytes);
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
