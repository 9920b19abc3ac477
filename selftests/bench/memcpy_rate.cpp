// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Prints the MiB/s of memcpy in blocks of 64 KiB, the limit for a transfer within one host.

#include <cstring>

#include "measure.hpp"

int main() {
  constexpr size_t kBlock = 65536, kBlocks = 8192;
  const std::vector<char> from(kBlock, 1);
  std::vector<char> to(kBlock);
  const double microseconds = verbs::microseconds_for([&] {
    for (size_t block = 0; block < kBlocks; ++block) {
      std::memcpy(to.data(), from.data(), kBlock);
      asm volatile("" : : "r"(to.data()) : "memory");
    }
  });
  std::printf("%.0f\n", verbs::mib_per_second(kBlock * kBlocks, microseconds));
}
