// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/backing.hpp"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <random>

#include "support/options.hpp"

namespace verbs {
namespace {

size_t whole_pages(size_t size) { return (size + page_size() - 1) / page_size() * page_size(); }

Descriptor* file_for(size_t size) {
  const MemoryKind kind = options().memory;
  if (kind != MemoryKind::Shared && kind != MemoryKind::Dmabuf) return nullptr;
  return new Descriptor(memory_file(size));
}

// A machine with one NUMA node has nowhere to move them.
void migrate(std::span<uint8_t> pages, unsigned node) {
  const unsigned long nodes = 1UL << node;
  syscall(SYS_mbind, pages.data(), pages.size(), MPOL_PREFERRED, &nodes, 8, MPOL_MF_MOVE);
}

void share_with_a_child() {
  const pid_t child = fork();
  if (child == 0) _exit(0);
  EXPECT_EQ(waitpid(child, nullptr, 0), child);
}

}  // namespace

Handle<ibv_mr> register_address_space(ibv_pd* pd, unsigned access) {
  return own(ibv_reg_mr(pd, nullptr, SIZE_MAX, access | IBV_ACCESS_ON_DEMAND), "implicit MR");
}

Backing::Backing(size_t size)
    : size_(size),
      file_(file_for(whole_pages(kOffset + size))),
      mapping_(whole_pages(kOffset + size), file_ ? MAP_SHARED : Mapping::kAnonymous,
               file_ ? file_->get() : -1) {
  if (options().disturb)
    disturber_ = std::jthread([this](const std::stop_token& stop) { disturb(stop); });
}

Handle<ibv_mr> Backing::register_in(ibv_pd* pd, unsigned access) const {
  uint8_t* const start = bytes().data();
  switch (options().memory) {
    case MemoryKind::Pinned:
      return own(ibv_reg_mr(pd, start, size_, access), "MR");
    case MemoryKind::Implicit:
      return register_address_space(pd, access);
    case MemoryKind::Dmabuf:
      return own(
          ibv_reg_dmabuf_mr(pd, kOffset, size_, reinterpret_cast<uintptr_t>(start),
                            dmabuf_of(*file_, mapping_.size()).get(), static_cast<int>(access)),
          "dma-buf MR");
    default:
      return own(ibv_reg_mr(pd, start, size_, access | IBV_ACCESS_ON_DEMAND), "on-demand MR");
  }
}

void Backing::disturb(const std::stop_token& stop) const {
  std::minstd_rand random(options().seed + reinterpret_cast<uintptr_t>(this));
  const size_t count = mapping_.size() / page_size();
  while (!stop.stop_requested()) {
    const size_t first = random() % count / 2, end = count - random() % count / 2;
    const std::span pages = mapping_.subspan(first * page_size(), (end - first) * page_size());
    if (file_ && random() % 2)
      disturb_shared(random(), pages);
    else
      disturb_any(random(), pages);
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 4000));
  }
}

void Backing::disturb_any(unsigned turn, std::span<uint8_t> pages) const {
  switch (turn % 8) {
    case 0:
      return share_with_a_child();
    case 1:
    case 2:
    case 3:
    case 4:
      return migrate(pages, turn % 2);
    default:
      EXPECT_EQ(madvise(pages.data(), pages.size(), MADV_PAGEOUT), 0);
  }
}

// The file keeps the contents, and no moment comes at which nothing is mapped.
void Backing::disturb_shared(unsigned turn, std::span<uint8_t> pages) const {
  const auto map_again = [&](void* where, int flags) {
    return mmap(where, pages.size(), PROT_READ | PROT_WRITE, MAP_SHARED | flags, file_->get(),
                pages.data() - mapping_.data());
  };
  switch (turn % 3) {
    case 0:
      EXPECT_EQ(madvise(pages.data(), pages.size(), MADV_DONTNEED), 0);
      break;
    case 1:
      EXPECT_EQ(map_again(pages.data(), MAP_FIXED), pages.data());
      break;
    default:
      EXPECT_EQ(mremap(map_again(nullptr, 0), pages.size(), pages.size(),
                       MREMAP_MAYMOVE | MREMAP_FIXED, pages.data()),
                pages.data());
  }
}

}  // namespace verbs
