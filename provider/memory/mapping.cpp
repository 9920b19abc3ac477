// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "memory/mapping.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "common/error.hpp"

namespace hnsx::provider {

size_t system_page_size() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

Mapping::Mapping(size_t size, int flags, int fd, u64 offset, int fork_advice) {
  void* base = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, fd, static_cast<off_t>(offset));
  if (base == MAP_FAILED) fail(errno);
  base_ = {static_cast<u8*>(base), Unmap{size}};
  if (madvise(base, size, fork_advice) != 0) fail(errno);
}

Mapping Mapping::anonymous(size_t size) {
  Mapping mapping(size, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0, MADV_WIPEONFORK);
  // One touch must not cost a huge page. Only a kernel that has none refuses.
  madvise(mapping.data(), size, MADV_NOHUGEPAGE);
  return mapping;
}

Mapping Mapping::page_of(int fd, u64 offset) {
  return {system_page_size(), MAP_SHARED, fd, offset, MADV_DONTFORK};
}

void Mapping::Unmap::operator()(u8* base) const { munmap(base, size); }

}  // namespace hnsx::provider
