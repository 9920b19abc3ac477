// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Memory from mmap(), and the files that can be behind it.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <span>

namespace verbs {

size_t page_size();

class Descriptor {
 public:
  // Ends the test if `fd` is an error.
  explicit Descriptor(int fd);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int get() const { return fd_; }

 private:
  int fd_;
};

// Both take whole pages.
Descriptor memory_file(size_t size);
Descriptor dmabuf_of(const Descriptor& file, size_t size);

class Mapping : public std::span<uint8_t> {
 public:
  static constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

  explicit Mapping(size_t length, int flags = kAnonymous, int fd = -1);
  Mapping(size_t length, const Descriptor& file) : Mapping(length, MAP_SHARED, file.get()) {}
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { munmap(data(), size()); }
};

}  // namespace verbs
