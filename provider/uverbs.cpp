// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "uverbs.hpp"

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "uapi/hnsx-abi.h"

namespace hnsx::provider {
namespace {

// A method of the device object: a header, then its attributes.
class Method {
 public:
  explicit Method(u16 id) : id_(id) {}

  // An input that fits the attribute's data field travels in it.
  void add(u16 id, Input input) {
    if (input.size == 0) return;
    u64 data = 0;
    if (input.size <= sizeof(data))
      std::memcpy(&data, input.data, input.size);
    else
      data = address_of(input.data);
    append(id, input.size, data);
  }

  void add(u16 id, Output output) {
    if (output.size != 0) append(id, output.size, address_of(output.data));
  }

  int invoke(int fd) {
    const ib_uverbs_ioctl_hdr header{.length = length(),
                                     .object_id = UVERBS_OBJECT_DEVICE,
                                     .method_id = id_,
                                     .num_attrs = attributes_,
                                     .driver_id = HNSX_DRIVER_ID};
    std::memcpy(message_, &header, sizeof(header));
    return ioctl(fd, RDMA_VERBS_IOCTL, message_) == 0 ? 0 : errno;
  }

 private:
  static constexpr size_t kMaxAttributes = 5;

  u16 length() const { return sizeof(ib_uverbs_ioctl_hdr) + attributes_ * sizeof(ib_uverbs_attr); }

  void append(u16 id, u16 size, u64 data) {
    const ib_uverbs_attr attribute{
        .attr_id = id, .len = size, .flags = UVERBS_ATTR_F_MANDATORY, .data = data};
    std::memcpy(message_ + length(), &attribute, sizeof(attribute));
    attributes_++;
  }

  alignas(u64) u8 message_[sizeof(ib_uverbs_ioctl_hdr) + kMaxAttributes * sizeof(ib_uverbs_attr)];
  u16 id_;
  u16 attributes_ = 0;
};

}  // namespace

int Uverbs::get_context(Input driver_request, Output driver_answer, u32& comp_vectors,
                        u64& core_support) const {
  Method method(UVERBS_METHOD_GET_CONTEXT);
  method.add(UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, Output(&comp_vectors));
  method.add(UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, Output(&core_support));
  method.add(UVERBS_ATTR_UHW_IN, driver_request);
  method.add(UVERBS_ATTR_UHW_OUT, driver_answer);
  return method.invoke(fd_);
}

int Uverbs::call(u32 command, Input request, Output answer, Input driver_request,
                 Output driver_answer) const {
  const u64 wide_command = command;
  Method method(UVERBS_METHOD_INVOKE_WRITE);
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
