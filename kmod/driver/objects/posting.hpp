// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What posting to the kernel's send and receive queues has in common.
#pragma once

#include "driver/api.h"
#include "os/result.hpp"
#include "queue/request.hpp"

namespace hnsx::driver {

// The caller's chain of work requests.
template <class Request>
struct Requests {
  bool (*next)(void* cursor, Request* request);
  void* cursor;
};

// `flush` says that the QP is in the error state, where doorbells do nothing: the device flushes
// what was posted only when a modify tells it the new indices.
struct PostOutcome {
  Errno status;
  bool flush;
};

// A chain of one, for the driver's own requests.
template <class Request>
class Single {
 public:
  explicit Single(const Request& request) : request_(request) {}

  Requests<Request> requests() {
    const auto next = [](void* self, Request* to) {
      *to = static_cast<Single*>(self)->request_;
      return !std::exchange(static_cast<Single*>(self)->taken_, true);
    };
    return {next, this};
  }

 private:
  Request request_;
  bool taken_ = false;
};

template <class Request>
std::span<const hnsx_sge> segments_of(const Request& request) {
  return {request.sges, request.sge_count};
}

// Posts requests until one is refused, and then calls `ring` if any was not.
template <class Request, class Post, class Ring>
Errno post_each(Requests<Request> requests, Post post, Ring ring) {
  queue::Posted outcome = queue::Posted::Ok;
  bool posted = false;
  for (Request request; requests.next(requests.cursor, &request); posted = true) {
    outcome = post(request);
    if (outcome != queue::Posted::Ok) break;
  }
  if (posted) ring();
  return static_cast<Errno>(outcome);
}

}  // namespace hnsx::driver
