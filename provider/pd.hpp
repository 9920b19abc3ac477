// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A protection domain.
#pragma once

#include "context.hpp"
#include "error.hpp"

namespace hnsx::provider {

class Pd : public ibv_pd {
 public:
  explicit Pd(ibv_context* verbs) : ibv_pd{.context = verbs} {
    const ib_uverbs_alloc_pd request{};
    ib_uverbs_alloc_pd_resp answer{};
    hnsx_ib_alloc_pd_resp driver_answer{};
    check(context_of(context).uverbs().call(IB_USER_VERBS_CMD_ALLOC_PD, &request, &answer, {},
                                            &driver_answer));
    handle = answer.pd_handle;
    number_ = driver_answer.pdn;
  }

  int destroy() {
    const ib_uverbs_dealloc_pd request{.pd_handle = handle};
    return context_of(context).uverbs().destroy(IB_USER_VERBS_CMD_DEALLOC_PD, &request);
  }

  u32 number() const { return number_; }

 private:
  u32 number_;
};

}  // namespace hnsx::provider
