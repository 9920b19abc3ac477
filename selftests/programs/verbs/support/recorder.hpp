// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Listens in on the ioctls that the provider and libibverbs send to uverbs.
#pragma once

#include <rdma/rdma_user_ioctl_cmds.h>

#include "support/memory.hpp"

namespace verbs {

struct Attribute {
  ib_uverbs_attr fields;
  Bytes buffer;  // what its data points to, if that is a pointer
};

struct Call {
  uint16_t object;
  uint16_t method;
  uint32_t driver;
  std::vector<Attribute> attributes;
};

// One at a time, in a process with one thread.
class Recorder {
 public:
  Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  // What the provider last told the driver, as one of the structures in hnsx-abi.h.
  template <class Request>
  Request last_request() const {
    Request request{};
    std::memcpy(&request, last_driver_input(sizeof(request)), sizeof(request));
    return request;
  }

  std::vector<Call> calls;  // those that succeeded

 private:
  const uint8_t* last_driver_input(size_t size) const;
};

}  // namespace verbs
