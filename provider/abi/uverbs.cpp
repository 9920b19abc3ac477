// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "abi/uverbs.hpp"

#include <cerrno>
#include <cstdlib>

#include "uapi/hnsx-abi.h"

namespace hnsx::provider {

int Uverbs::get_context(Input driver_request, Output driver_answer, u32& comp_vectors,
                        u64& core_support) const {
  Method method(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT);
  method.add(UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, Output(&comp_vectors));
  method.add(UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, Output(&core_support));
  return invoke(method.add_driver_data(driver_request, driver_answer));
}

int Uverbs::import_context(Input driver_request, Output driver_answer, u32& comp_vectors,
                           u64& core_support) const {
  Method query(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT);
  query.add(UVERBS_ATTR_QUERY_CONTEXT_NUM_COMP_VECTORS, Output(&comp_vectors));
  query.add(UVERBS_ATTR_QUERY_CONTEXT_CORE_SUPPORT, Output(&core_support));
  if (const int error = invoke(query)) return error;
  return invoke(Method(HNSX_IB_OBJECT_IMPORT, HNSX_IB_METHOD_IMPORT_OPEN)
                    .add_driver_data(driver_request, driver_answer));
}

int Uverbs::call(u32 command, Input request, Output answer, Input driver_request,
                 Output driver_answer) const {
  const u64 wide_command = command;
  Method method(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE);
  method.add(UVERBS_ATTR_WRITE_CMD, Input(&wide_command));
  method.add(UVERBS_ATTR_CORE_IN, request);
  method.add(UVERBS_ATTR_CORE_OUT, answer);
  return invoke(method.add_driver_data(driver_request, driver_answer));
}

int Uverbs::destroy(u32 command, Input request, Output answer) const {
  const int error = call(command, request, answer);
  return error == EIO && std::getenv("RDMAV_ALLOW_DISASSOC_DESTROY") ? 0 : error;
}

}  // namespace hnsx::provider
