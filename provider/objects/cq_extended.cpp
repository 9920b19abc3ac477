// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects/cq_extended.hpp"

#include "common/error.hpp"
#include "objects/cq.hpp"

namespace hnsx::provider {

namespace {

constexpr u64 kTimes =
    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK;

Cq& cq_of(ibv_cq_ex* cq) { return *static_cast<Cq*>(ibv_cq_ex_to_cq(cq)); }

template <auto Member, class Result>
void read_from(Result (*&reader)(ibv_cq_ex*)) {
  reader = [](ibv_cq_ex* cq) -> Result { return cq_of(cq).current().*Member; };
}

void install_poll_ops(ibv_cq_ex& ops) {
  ops.start_poll = [](ibv_cq_ex* cq, ibv_poll_cq_attr* attributes) {
    if (is_inherited(cq)) return EPERM;
    return attributes && attributes->comp_mask != 0 ? EINVAL : cq_of(cq).start_poll();
  };
  ops.next_poll = [](ibv_cq_ex* cq) { return is_inherited(cq) ? EPERM : cq_of(cq).next_poll(); };
  ops.end_poll = [](ibv_cq_ex* cq) { cq_of(cq).end_poll(); };

  read_from<&ibv_wc::opcode>(ops.read_opcode);
  read_from<&ibv_wc::vendor_err>(ops.read_vendor_err);
  read_from<&ibv_wc::byte_len>(ops.read_byte_len);
  read_from<&ibv_wc::imm_data>(ops.read_imm_data);
  read_from<&ibv_wc::qp_num>(ops.read_qp_num);
  read_from<&ibv_wc::src_qp>(ops.read_src_qp);
  read_from<&ibv_wc::wc_flags>(ops.read_wc_flags);
  read_from<&ibv_wc::slid>(ops.read_slid);
  read_from<&ibv_wc::sl>(ops.read_sl);
  read_from<&ibv_wc::dlid_path_bits>(ops.read_dlid_path_bits);
  ops.read_completion_ts = [](ibv_cq_ex* cq) -> uint64_t {
    return hr_reg_read(cq_of(cq).current_times(), hw::CQE_TICKS);
  };
  ops.read_completion_wallclock_ns = [](ibv_cq_ex* cq) -> uint64_t {
    return hr_reg_read(cq_of(cq).current_times(), hw::CQE_WALL_CLOCK);
  };
}

}  // namespace

ibv_cq_ex* create_extended_cq(ibv_context* context, ibv_cq_init_attr_ex* attributes) noexcept {
  const u32 mask = attributes->comp_mask;
  const u32 flags = mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? attributes->flags : 0;
  if (mask & ~u32{IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD}) return refuse(EINVAL);
  if ((attributes->wc_flags & ~(IBV_WC_STANDARD_FLAGS | kTimes)) ||
      (flags & ~u32{IBV_CREATE_CQ_ATTR_SINGLE_THREADED | IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN}))
    return refuse(EOPNOTSUPP);

  Cq::Options options{.single_threaded = (flags & IBV_CREATE_CQ_ATTR_SINGLE_THREADED) != 0,
                      .timestamps = (attributes->wc_flags & kTimes) != 0,
                      .ignores_overrun = (flags & IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN) != 0};
  if (mask & IBV_CQ_INIT_ATTR_MASK_PD) {
    auto* const domain = static_cast<Pd*>(attributes->parent_domain);
    if (!is_from(context, domain) || !domain->is_parent()) return refuse(EINVAL);
    options.parent_domain = domain;
    options.single_threaded |= domain->is_single_threaded();
  }

  Cq* const cq = create<Cq>(context, static_cast<int>(attributes->cqe), attributes->channel,
                            static_cast<int>(attributes->comp_vector), options);
  if (!cq) return nullptr;
  install_poll_ops(cq->extended());
  return &cq->extended();
}

}  // namespace hnsx::provider
