// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The guards, a bit at a time. KUnit checks the kernel's routines against published vectors.
#include "engine/memory/guard.h"

u16 hnsx_t10_crc(u16 crc, const u8* bytes, u32 length) {
  constexpr u16 kPolynomial = 0x8bb7;
  for (u32 i = 0; i < length; i++) {
    crc ^= bytes[i] << 8;
    for (int bit = 0; bit < 8; bit++) crc = crc << 1 ^ (crc & 0x8000 ? kPolynomial : 0);
  }
  return crc;
}

u16 hnsx_ip_sum(u16 sum, const u8* bytes, u32 length, u32 offset) {
  for (u32 i = 0; i < length; i++) {
    const u32 wide = sum + ((offset + i) % 2 == 0 ? bytes[i] << 8 : bytes[i]);
    sum = wide + (wide >> 16);
  }
  return sum;
}
