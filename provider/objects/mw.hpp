// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A memory window. It is bound by a request on a send queue.
#pragma once

#include "common/error.hpp"
#include "objects/context.hpp"
#include "objects/window_keys.hpp"

namespace hnsx::provider {

// The upper 24 bits of a key name the window. Only the low byte changes from bind to bind.
constexpr u32 with_low_byte(u32 key, u32 byte) { return (key & ~0xffU) | (byte & 0xff); }

class Mw : public ibv_mw {
 public:
  Mw(ibv_pd* domain, ibv_mw_type kind)
      : ibv_mw{.context = domain->context, .pd = domain, .type = kind} {
    if (kind != IBV_MW_TYPE_1 && kind != IBV_MW_TYPE_2) fail(EINVAL);
    const ib_uverbs_alloc_mw request{.pd_handle = domain->handle, .mw_type = static_cast<u8>(kind)};
    ib_uverbs_alloc_mw_resp answer{};
    check(context_of(context).uverbs().call(IB_USER_VERBS_CMD_ALLOC_MW, &request, &answer));
    handle = answer.mw_handle;
    rkey = answer.rkey;
  }

  int destroy() {
    const ib_uverbs_dealloc_mw request{.mw_handle = handle};
    return context_of(context).uverbs().destroy(IB_USER_VERBS_CMD_DEALLOC_MW, &request);
  }

  // For type 1. May throw.
  u32 next_key() {
    if (!keys_) keys_ = std::make_unique<WindowKeys>(static_cast<u8>(rkey));
    return with_low_byte(rkey, keys_->next());
  }

 private:
  std::unique_ptr<WindowKeys> keys_;
};

}  // namespace hnsx::provider
