// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "abi/method.hpp"

#include <sys/ioctl.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "uapi/hnsx-abi.h"

namespace hnsx::provider {

// An input that fits the attribute's data field travels in it.
Method& Method::add(u16 id, Input input) {
  if (input.size == 0) return *this;
  u64 data = 0;
  if (input.size <= sizeof(data))
    std::memcpy(&data, input.data, input.size);
  else
    data = address_of(input.data);
  return append(id, input.size, data);
}

Method& Method::add(u16 id, Output output) {
  return output.size == 0 ? *this : append(id, output.size, address_of(output.data));
}

int Method::invoke(int fd) {
  const ib_uverbs_ioctl_hdr header{.length = length(),
                                   .object_id = object_,
                                   .method_id = id_,
                                   .num_attrs = attributes_,
                                   .driver_id = HNSX_DRIVER_ID};
  std::memcpy(message_, &header, sizeof(header));
  return ioctl(fd, RDMA_VERBS_IOCTL, message_) == 0 ? 0 : errno;
}

u32 Method::new_handle() const {
  ib_uverbs_attr first;
  std::memcpy(&first, message_ + sizeof(ib_uverbs_ioctl_hdr), sizeof(first));
  return static_cast<u32>(first.data);
}

Method& Method::append(u16 id, u16 size, u64 data) {
  if (attributes_ == kMaxAttributes) std::abort();  // no input can cause this
  const ib_uverbs_attr attribute{
      .attr_id = id, .len = size, .flags = UVERBS_ATTR_F_MANDATORY, .data = data};
  std::memcpy(message_ + length(), &attribute, sizeof(attribute));
  attributes_++;
  return *this;
}

}  // namespace hnsx::provider
