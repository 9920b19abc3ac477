// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Chains of work requests, as the three posting verbs take them.
#pragma once

#include <infiniband/verbs.h>

#include <cerrno>

#include "queue/request.hpp"

namespace hnsx::provider {

static_assert(static_cast<int>(queue::Posted::Full) == ENOMEM);
static_assert(static_cast<int>(queue::Posted::Invalid) == EINVAL);

constexpr int errno_of(queue::Posted posted) { return static_cast<int>(posted); }

// A negative count becomes one that every ring refuses.
template <class Request>
std::span<const ibv_sge> segments_of(const Request& request) {
  return {request.sg_list, static_cast<u32>(request.num_sge)};
}

struct ChainResult {
  int error;
  bool posted_any;
};

// Stops at the first request for which `post` returns an errno. Those before it stay posted.
template <class Request, class Post>
ChainResult post_chain(Request* first, Request** refused, Post post) {
  for (Request* request = first; request; request = request->next) {
    if (const int error = post(*request)) [[unlikely]] {
      *refused = request;
      return {error, request != first};
    }
  }
  return {0, first != nullptr};
}

template <class Request>
int refuse_chain(Request* first, Request** refused, int error) {
  *refused = first;
  return error;
}

}  // namespace hnsx::provider
