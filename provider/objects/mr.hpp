// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A memory region. libibverbs itself keeps it from a child of fork(), where that is needed.
#pragma once

#include "common/error.hpp"
#include "objects/context.hpp"

namespace hnsx::provider {

class Mr : public libibverbs::VerbsMr {
 public:
  Mr(ibv_pd* domain, void* start, size_t size, u64 iova, int rights) : libibverbs::VerbsMr{} {
    const ib_uverbs_reg_mr request{.start = address_of(start),
                                   .length = size,
                                   .hca_va = iova,
                                   .pd_handle = domain->handle,
                                   .access_flags = static_cast<u32>(rights)};
    ib_uverbs_reg_mr_resp answer{};
    context = domain->context;
    check(context_of(context).uverbs().call(IB_USER_VERBS_CMD_REG_MR, &request, &answer));
    handle = answer.mr_handle;
    lkey = answer.lkey;
    rkey = answer.rkey;
    access = rights;
  }

  // libibverbs takes note of the new PD and range.
  int reregister(int flags, const ibv_pd* domain, void* start, size_t size, int rights) {
    const bool moves = flags & IBV_REREG_MR_CHANGE_PD;
    if (moves && !is_from(context, domain)) return EINVAL;

    const ib_uverbs_rereg_mr request{.mr_handle = handle,
                                     .flags = static_cast<u32>(flags),
                                     .start = address_of(start),
                                     .length = size,
                                     .hca_va = address_of(start),
                                     .pd_handle = moves ? domain->handle : 0,
                                     .access_flags = static_cast<u32>(rights)};
    ib_uverbs_rereg_mr_resp answer{};
    const int error =
        context_of(context).uverbs().call(IB_USER_VERBS_CMD_REREG_MR, &request, &answer);
    if (!error && (flags & IBV_REREG_MR_CHANGE_ACCESS)) access = rights;
    return error;
  }

  int destroy() {
    const ib_uverbs_dereg_mr request{.mr_handle = handle};
    return context_of(context).uverbs().destroy(IB_USER_VERBS_CMD_DEREG_MR, &request);
  }
};

}  // namespace hnsx::provider
