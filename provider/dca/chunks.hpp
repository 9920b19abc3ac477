// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The memory of a DCA pool: the chunks that the kernel has pinned, and lends from.
#pragma once

#include <unordered_map>

#include "dca/commands.hpp"
#include "dca/settings.hpp"
#include "memory/mapping.hpp"

namespace hnsx::provider {

// All under the pool's lock. The kernel lets go of the chunks when the context closes.
class DcaChunks {
 public:
  DcaChunks(const DcaCommands& commands, const DcaSettings& settings)
      : commands_(commands), sizes_(settings.sizes), single_pages_(settings.automatic) {}

  u64 bytes() const { return bytes_; }
  bool above_minimum() const { return bytes_ > sizes_.min; }
  void set_minimum(u64 bytes) { sizes_.min = bytes; }

  // At least `shortfall` bytes, in whole units where the maximum allows; 0 if it allows too few.
  u64 growth_for(u64 shortfall) const;
  // Adds that much, or returns an errno. With single pages it may then have added some.
  int grow(u64 shortfall);
  // Gives unused chunks back to the system, down to the minimum.
  void shrink();
  // Whatever the minimum. Nothing else may be called afterwards.
  void deregister_unused();

 private:
  struct Chunk {
    Mapping memory;
    u32 bytes;
    u32 handle;
  };

  void add(u32 bytes);

  const DcaCommands commands_;
  DcaSizes sizes_;
  // Each chunk is one page, so that a page in use never keeps unused ones pinned.
  const bool single_pages_;
  std::unordered_map<u64, Chunk> chunks_;  // by address
  u64 bytes_ = 0;
};

}  // namespace hnsx::provider
