// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The DCA methods of the FakeKernel. A QP's pages are one run, at the start of an unused chunk.
#pragma once

#include <map>
#include <vector>

#include "hw/types.hpp"

namespace hnsx::test {

class Call;

struct FakeDca {
  struct Chunk {
    u64 address;
    u32 bytes;
  };

  int handle(const Call& call);

  std::map<u16, int> errors;  // by method

  // What it was told.
  std::vector<u16> methods;
  std::vector<Chunk> chunks;
  std::map<u32, size_t> chunk_of;  // by the handle of an attached QP
  u32 parts = 0;                   // of the last ATTACH or DETACH
  u32 sq_offset = 0;
  u32 sq_index = 0;

 private:
  void attach(const Call& call);
};

}  // namespace hnsx::test
