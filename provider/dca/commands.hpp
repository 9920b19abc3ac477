// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The kernel's DCA methods, which hnsx-abi.h describes. They return 0 or a positive errno.
#pragma once

#include <optional>

#include "abi/method.hpp"

namespace hnsx::provider {

// Where each ring's head is, in bytes from the start of that ring.
struct RingHeads {
  u32 send;
  u32 extended;
  u32 receive;
};

// Pages that follow each other both in a QP's buffer and in a chunk.
struct PageRun {
  u8* start;
  u32 pages;
};

// A chunk's key is its address.
class DcaCommands {
 public:
  DcaCommands(int fd, u32 importer) : fd_(fd), importer_(importer) {}

  [[nodiscard]] int register_chunk(u64 address, u32 length, u32& handle) const;
  [[nodiscard]] int deregister_chunk(u32 handle) const;
  // Gives the address of a chunk that is now out of use, if one can be spared.
  std::optional<u64> shrink(u32 any_chunk, u64 reserved) const;

  // ENOMEM says that the pool is short.
  [[nodiscard]] int attach(u32 qp, u32 parts, const RingHeads& heads) const;
  [[nodiscard]] int detach(u32 qp, u32 parts, u32 sq_index) const;
  [[nodiscard]] int query(u32 qp, u32 page, PageRun& run) const;

 private:
  int fd_;
  u32 importer_;
};

}  // namespace hnsx::provider
