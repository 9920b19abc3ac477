// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The receiving end of XRC. It has no queues: what it receives completes with the SRQ that each
// message names, which may be another process's.
#pragma once

#include "objects/context.hpp"

namespace hnsx::provider {

class XrcTarget : public libibverbs::VerbsQp {
 public:
  XrcTarget(ibv_context* verbs, ibv_xrcd* domain, void* owner);
  // Another handle on one that exists. The last to be destroyed takes the QP with it.
  XrcTarget(ibv_context* verbs, const ibv_qp_open_attr& attributes);
  int destroy();

  int modify(const ibv_qp_attr& attributes, int mask);
  int query(ibv_qp_attr& attributes, int mask, ibv_qp_init_attr& creation);
};

}  // namespace hnsx::provider
