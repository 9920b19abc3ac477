// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "dca/commands.hpp"

#include <cerrno>

#include "uapi/hnsx-abi.h"

namespace hnsx::provider {

int DcaCommands::register_chunk(u64 address, u32 length, u32& handle) const {
  Method method(HNSX_IB_OBJECT_DCA_MEM, HNSX_IB_METHOD_DCA_MEM_REG);
  const int error = method.add_handle(HNSX_IB_ATTR_DCA_MEM_REG_HANDLE, 0)
                        .add(HNSX_IB_ATTR_DCA_MEM_REG_LEN, Input(&length))
                        .add(HNSX_IB_ATTR_DCA_MEM_REG_ADDR, Input(&address))
                        .add(HNSX_IB_ATTR_DCA_MEM_REG_KEY, Input(&address))
                        .add(HNSX_IB_ATTR_DCA_MEM_REG_IMPORTER, Input(&importer_))
                        .invoke(fd_);
  handle = method.new_handle();
  return error;
}

int DcaCommands::deregister_chunk(u32 handle) const {
  return Method(HNSX_IB_OBJECT_DCA_MEM, HNSX_IB_METHOD_DCA_MEM_DEREG)
      .add_handle(HNSX_IB_ATTR_DCA_MEM_DEREG_HANDLE, handle)
      .invoke(fd_);
}

std::optional<u64> DcaCommands::shrink(u32 any_chunk, u64 reserved) const {
  u64 address = 0;
  u32 chunks = 0;
  const int error = Method(HNSX_IB_OBJECT_DCA_MEM, HNSX_IB_METHOD_DCA_MEM_SHRINK)
                        .add_handle(HNSX_IB_ATTR_DCA_MEM_SHRINK_HANDLE, any_chunk)
                        .add(HNSX_IB_ATTR_DCA_MEM_SHRINK_RESERVED_SIZE, Input(&reserved))
                        .add(HNSX_IB_ATTR_DCA_MEM_SHRINK_OUT_FREE_KEY, Output(&address))
                        .add(HNSX_IB_ATTR_DCA_MEM_SHRINK_OUT_FREE_MEMS, Output(&chunks))
                        .invoke(fd_);
  return error == 0 && chunks > 0 ? std::optional(address) : std::nullopt;
}

int DcaCommands::attach(u32 qp, u32 parts, const RingHeads& heads) const {
  u32 flags = 0;
  u32 pages = 0;
  const int error = Method(HNSX_IB_OBJECT_DCA_MEM, HNSX_IB_METHOD_DCA_MEM_ATTACH)
                        .add_handle(HNSX_IB_ATTR_DCA_MEM_ATTACH_HANDLE, qp)
                        .add(HNSX_IB_ATTR_DCA_MEM_ATTACH_SQ_OFFSET, Input(&heads.send))
                        .add(HNSX_IB_ATTR_DCA_MEM_ATTACH_SGE_OFFSET, Input(&heads.extended))
                        .add(HNSX_IB_ATTR_DCA_MEM_ATTACH_RQ_OFFSET, Input(&heads.receive))
                        .add(HNSX_IB_ATTR_DCA_MEM_ATTACH_OUT_ALLOC_FLAGS, Output(&flags))
                        .add(HNSX_IB_ATTR_DCA_MEM_ATTACH_OUT_ALLOC_PAGES, Output(&pages))
                        .add(HNSX_IB_ATTR_DCA_MEM_ATTACH_PARTS, Input(&parts))
                        .invoke(fd_);
  return error == 0 && pages == 0 ? ENOMEM : error;
}

int DcaCommands::detach(u32 qp, u32 parts, u32 sq_index) const {
  return Method(HNSX_IB_OBJECT_DCA_MEM, HNSX_IB_METHOD_DCA_MEM_DETACH)
      .add_handle(HNSX_IB_ATTR_DCA_MEM_DETACH_HANDLE, qp)
      .add(HNSX_IB_ATTR_DCA_MEM_DETACH_SQ_INDEX, Input(&sq_index))
      .add(HNSX_IB_ATTR_DCA_MEM_DETACH_PARTS, Input(&parts))
      .invoke(fd_);
}

int DcaCommands::query(u32 qp, u32 page, PageRun& run) const {
  u64 address = 0;
  u32 offset = 0;
  const int error = Method(HNSX_IB_OBJECT_DCA_MEM, HNSX_IB_METHOD_DCA_MEM_QUERY)
                        .add_handle(HNSX_IB_ATTR_DCA_MEM_QUERY_HANDLE, qp)
                        .add(HNSX_IB_ATTR_DCA_MEM_QUERY_PAGE_INDEX, Input(&page))
                        .add(HNSX_IB_ATTR_DCA_MEM_QUERY_OUT_KEY, Output(&address))
                        .add(HNSX_IB_ATTR_DCA_MEM_QUERY_OUT_OFFSET, Output(&offset))
                        .add(HNSX_IB_ATTR_DCA_MEM_QUERY_OUT_PAGE_COUNT, Output(&run.pages))
                        .invoke(fd_);
  run.start = pointer_at<u8>(address + offset);
  return error;
}

}  // namespace hnsx::provider
