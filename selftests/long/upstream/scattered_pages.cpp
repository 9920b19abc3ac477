// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A region's page size depends on how contiguous its memory happens to be. Touching every other
// page first leaves it in single pages, under either driver.

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>

// Takes the place of the C library's. The tests' regions are no larger than this.
extern "C" void* mmap(void* start, size_t size, int rights, int flags, int fd,
                      off_t offset) noexcept {
  constexpr size_t kTwoPages = 8192, kLargest = 1 << 20;
  auto* const memory =
      std::bit_cast<char*>(syscall(SYS_mmap, start, size, rights, flags, fd, offset));
  if (memory != MAP_FAILED && (flags & MAP_ANONYMOUS) && (rights & PROT_WRITE) && size <= kLargest)
    for (size_t at = 0; at < size; at += kTwoPages) static_cast<volatile char*>(memory)[at] = 0;
  return memory;
}
