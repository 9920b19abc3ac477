// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Commands to the kernel, each one ioctl. They return 0 or a positive errno.
#pragma once

#include <infiniband/verbs.h>
#include <rdma/ib_user_verbs.h>

#include <cerrno>

#include "abi/method.hpp"

namespace hnsx::provider {

class Uverbs {
 public:
  explicit Uverbs(int fd) : fd_(fd) {}

  [[nodiscard]] int get_context(Input driver_request, Output driver_answer, u32& comp_vectors,
                                u64& core_support) const;
  [[nodiscard]] int import_context(Input driver_request, Output driver_answer, u32& comp_vectors,
                                   u64& core_support) const;

  // The kernel knows no method that the device has no use for.
  [[nodiscard]] int invoke(Method& method) const {
    const int error = method.invoke(fd_);
    return error == EPROTONOSUPPORT ? EOPNOTSUPP : error;
  }

  // `command` is an IB_USER_VERBS_CMD_; the core's structures come first, then the driver's.
  [[nodiscard]] int call(u32 command, Input request, Output answer = {}, Input driver_request = {},
                         Output driver_answer = {}) const;

  // As call(), but with RDMAV_ALLOW_DISASSOC_DESTROY set, an object that went with its device
  // counts as destroyed, as it does for every other provider.
  [[nodiscard]] int destroy(u32 command, Input request, Output answer = {}) const;

 private:
  int fd_;
};

// Events point at their object, so it must outlive those that the application has yet to
// acknowledge. `reported` comes from the command that destroyed it.
template <class Object>
void await_acknowledgements(Object& object, const u32& acknowledged, u32 reported) {
  pthread_mutex_lock(&object.mutex);
  while (static_cast<s32>(reported - acknowledged) > 0)
    pthread_cond_wait(&object.cond, &object.mutex);
  pthread_mutex_unlock(&object.mutex);
}

}  // namespace hnsx::provider
