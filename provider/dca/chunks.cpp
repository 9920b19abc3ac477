// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "dca/chunks.hpp"

#include "common/error.hpp"

namespace hnsx::provider {

u64 DcaChunks::growth_for(u64 shortfall) const {
  const u64 bytes = std::min(round_up(shortfall, sizes_.unit), sizes_.max - bytes_);
  return bytes < shortfall ? 0 : bytes;
}

int DcaChunks::grow(u64 shortfall) {
  const u64 bytes = growth_for(shortfall);
  if (bytes == 0) return ENOMEM;
  const u64 chunk_bytes = single_pages_ ? system_page_size() : bytes;
  return errno_from([&] {
    for (u64 added = 0; added < bytes; added += chunk_bytes) add(static_cast<u32>(chunk_bytes));
  });
}

// Listed first, since nothing may fail once the kernel can lend the chunk's pages.
void DcaChunks::add(u32 bytes) {
  Mapping memory = Mapping::anonymous(bytes);
  const u64 address = address_of(memory.data());
  Chunk& chunk = chunks_[address] = {std::move(memory), bytes, 0};
  if (const int error = commands_.register_chunk(address, bytes, chunk.handle)) {
    chunks_.erase(address);
    fail(error);
  }
  bytes_ += bytes;
}

void DcaChunks::shrink() {
  while (above_minimum()) {
    const std::optional address = commands_.shrink(chunks_.begin()->second.handle, sizes_.min);
    const auto spare = address ? chunks_.find(*address) : chunks_.end();
    if (spare == chunks_.end()) return;
    // This fails only if the device is lost, and has let go of everything.
    std::ignore = commands_.deregister_chunk(spare->second.handle);
    bytes_ -= spare->second.bytes;
    chunks_.erase(spare);
  }
}

void DcaChunks::deregister_unused() {
  for (const auto& [address, chunk] : chunks_)
    std::ignore = commands_.deregister_chunk(chunk.handle);
}

}  // namespace hnsx::provider
