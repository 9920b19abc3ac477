// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fake_dca.hpp"

#include <algorithm>

#include "fake_kernel.hpp"

namespace hnsx::test {

int FakeDca::handle(const Call& call) {
  methods.push_back(call.method());
  if (errors.contains(call.method())) return errors[call.method()];
  switch (call.method()) {
    case HNSX_IB_METHOD_DCA_MEM_REG:
      chunks.push_back({call.read<u64>(HNSX_IB_ATTR_DCA_MEM_REG_KEY),
                        call.read<u32>(HNSX_IB_ATTR_DCA_MEM_REG_LEN)});
      break;
    case HNSX_IB_METHOD_DCA_MEM_ATTACH:
      attach(call);
      break;
    case HNSX_IB_METHOD_DCA_MEM_DETACH:
      parts = call.read<u32>(HNSX_IB_ATTR_DCA_MEM_DETACH_PARTS);
      sq_index = call.read<u32>(HNSX_IB_ATTR_DCA_MEM_DETACH_SQ_INDEX);
      chunk_of.erase(call.handle(HNSX_IB_ATTR_DCA_MEM_DETACH_HANDLE));
      break;
    case HNSX_IB_METHOD_DCA_MEM_QUERY: {
      const Chunk& chunk = chunks.at(chunk_of.at(call.handle(HNSX_IB_ATTR_DCA_MEM_QUERY_HANDLE)));
      call.write(HNSX_IB_ATTR_DCA_MEM_QUERY_OUT_KEY, chunk.address);
      call.write(HNSX_IB_ATTR_DCA_MEM_QUERY_OUT_PAGE_COUNT, chunk.bytes / 4096);
      break;
    }
    default:
      break;
  }
  return 0;
}

void FakeDca::attach(const Call& call) {
  parts = call.read<u32>(HNSX_IB_ATTR_DCA_MEM_ATTACH_PARTS);
  sq_offset = call.read<u32>(HNSX_IB_ATTR_DCA_MEM_ATTACH_SQ_OFFSET);
  for (size_t index = 0; index < chunks.size(); index++) {
    if (std::ranges::any_of(chunk_of, [index](auto lent) { return lent.second == index; }))
      continue;
    chunk_of[call.handle(HNSX_IB_ATTR_DCA_MEM_ATTACH_HANDLE)] = index;
    call.write(HNSX_IB_ATTR_DCA_MEM_ATTACH_OUT_ALLOC_PAGES, chunks[index].bytes / 4096);
    return;
  }
}

}  // namespace hnsx::test
