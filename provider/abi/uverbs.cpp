// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "abi/uverbs.hpp"

#include <rdma/ib_user_ioctl_cmds.h>

#include <cerrno>
#include <cstdlib>

namespace hnsx::provider {

int Uverbs::get_context(Input driver_request, Output driver_answer, u32& comp_vectors,
                        u64& core_support) const {
  Method method(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT);
  method.add(UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, Output(&comp_vectors));
  method.add(UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, Output(&core_support));
  method.add(UVERBS_ATTR_UHW_IN, driver_request);
  method.add(UVERBS_ATTR_UHW_OUT, driver_answer);
  return method.invoke(fd_);
}

int Uverbs::call(u32 command, Input request, Output answer, Input driver_request,
                 Output driver_answer) const {
  const u64 wide_command = command;
  Method method(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE);
  method.add(UVERBS_ATTR_WRITE_CMD, Input(&wide_command));
  method.add(UVERBS_ATTR_CORE_IN, request);
  method.add(UVERBS_ATTR_CORE_OUT, answer);
  method.add(UVERBS_ATTR_UHW_IN, driver_request);
  method.add(UVERBS_ATTR_UHW_OUT, driver_answer);
  return method.invoke(fd_);
}

int Uverbs::destroy(u32 command, Input request, Output answer) const {
  const int error = call(command, request, answer);
  return error == EIO && std::getenv("RDMAV_ALLOW_DISASSOC_DESTROY") ? 0 : error;
}

}  // namespace hnsx::provider
