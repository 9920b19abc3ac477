// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A region's page size depends on how contiguous its memory happens to be. Touching every other
// page first leaves it in single pages, under either driver.

#include <cstdlib>
#include <new>

void* operator new(std::size_t size) {
  constexpr std::size_t kTwoPages = 8192;
  void* const memory = std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  for (std::size_t offset = 0; offset < size; offset += kTwoPages)
    static_cast<volatile char*>(memory)[offset] = 0;
  return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
