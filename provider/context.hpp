// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An open device: what its queues share.
#pragma once

#include <optional>

#include "libibverbs.hpp"
#include "pool.hpp"
#include "qp_table.hpp"
#include "register_page.hpp"
#include "slots.hpp"
#include "uverbs.hpp"

namespace hnsx::provider {

struct Limits {
  u32 max_qp_wr;
  u32 max_sge;
  u32 max_inline;
  u32 max_cqe;
  u32 max_srq_wr;
  u32 max_srq_sge;
  bool terminated_receives;  // see queue::ReceiveFormat
};

class Context {
 public:
  explicit Context(ibv_context& verbs);

  const Uverbs& uverbs() const { return uverbs_; }
  const Limits& limits() const { return limits_; }
  u32 cqe_size() const { return answer_.cqe_size; }
  bool has_local_invalidate() const { return (answer_.features & HNSX_FEATURE_LOCAL_INV) != 0; }

  // One or the other is in force.
  bool uses_slots() const { return !registers_; }
  SlotTable& slots() { return slots_; }
  const RegisterPage& registers() const { return *registers_; }

  Pool& pool() { return pool_; }
  QpTable& qps() { return qps_; }

 private:
  Uverbs uverbs_;
  SlotTable slots_;
  hnsx_ib_alloc_ucontext_resp answer_;
  Limits limits_;
  std::optional<RegisterPage> registers_;
  Pool pool_;
  QpTable qps_;
};

// What libibverbs allocates for each open device.
struct VerbsContext : verbs_context {
  static VerbsContext& of(ibv_context* context) {
    return *static_cast<VerbsContext*>(verbs_get_ctx(context));
  }

  Context* provider;
};

inline Context& context_of(ibv_context* context) { return *VerbsContext::of(context).provider; }

}  // namespace hnsx::provider
