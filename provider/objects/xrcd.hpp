// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An XRC domain, which processes share by opening it on one file.
#pragma once

#include "common/error.hpp"
#include "objects/context.hpp"

namespace hnsx::provider {

struct Xrcd : ibv_xrcd {
  Xrcd(ibv_context* verbs, const ibv_xrcd_init_attr& attributes) : ibv_xrcd{verbs} {
    constexpr u32 kNeeded = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS;
    if (attributes.comp_mask != kNeeded)
      fail(attributes.comp_mask & ~kNeeded ? EOPNOTSUPP : EINVAL);

    const ib_uverbs_open_xrcd request{.fd = static_cast<u32>(attributes.fd),
                                      .oflags = static_cast<u32>(attributes.oflags)};
    ib_uverbs_open_xrcd_resp answer{};
    check(context_of(context).uverbs().call(IB_USER_VERBS_CMD_OPEN_XRCD, &request, &answer));
    handle = answer.xrcd_handle;
  }

  int destroy() {
    const ib_uverbs_close_xrcd request{.xrcd_handle = handle};
    return context_of(context).uverbs().destroy(IB_USER_VERBS_CMD_CLOSE_XRCD, &request);
  }

  static u32 handle_of(const ibv_context* context, ibv_xrcd* domain) {
    return static_cast<Xrcd*>(require_from(context, domain))->handle;
  }

  u32 handle;
};

}  // namespace hnsx::provider
