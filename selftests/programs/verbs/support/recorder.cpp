// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/recorder.hpp"

#include <rdma/ib_user_ioctl_cmds.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdarg>

namespace verbs {
namespace {

Recorder* recorder;

int real_ioctl(int fd, unsigned long command, void* argument) {
  return static_cast<int>(syscall(SYS_ioctl, fd, command, argument));
}

int record(int fd, ib_uverbs_ioctl_hdr& header) {
  Call call{header.object_id, header.method_id, header.driver_id, {}};
  for (const ib_uverbs_attr& fields : std::span(&header.attrs[0], header.num_attrs)) {
    Bytes& buffer = call.attributes.emplace_back(Attribute{fields, {}}).buffer;
    if (fields.len > sizeof(fields.data))
      std::copy_n(std::bit_cast<const uint8_t*>(fields.data), fields.len, back_inserter(buffer));
  }
  if (real_ioctl(fd, RDMA_VERBS_IOCTL, &header) != 0) return -1;

  // Only now can a short output be told from an input that travels in the attribute.
  for (size_t i = 0; i < header.num_attrs; ++i) {
    if (header.attrs[i].flags & UVERBS_ATTR_F_VALID_OUTPUT)
      call.attributes[i].buffer.resize(header.attrs[i].len);
  }
  recorder->calls.push_back(std::move(call));
  return 0;
}

}  // namespace

Recorder::Recorder() { recorder = this; }
Recorder::~Recorder() { recorder = nullptr; }

const uint8_t* Recorder::last_driver_input(size_t size) const {
  for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
    for (const auto& [fields, buffer] : call->attributes)
      if (fields.attr_id == UVERBS_ATTR_UHW_IN && buffer.size() == size) return buffer.data();
  }
  throw std::logic_error("the provider has sent no such request");
}

}  // namespace verbs

// Takes the place of the C library's, for the whole program.
extern "C" int ioctl(int fd, unsigned long command, ...) noexcept {
  va_list arguments;
  va_start(arguments, command);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  if (verbs::recorder && command == RDMA_VERBS_IOCTL)
    return verbs::record(fd, *static_cast<ib_uverbs_ioctl_hdr*>(argument));
  return verbs::real_ioctl(fd, command, argument);
}
