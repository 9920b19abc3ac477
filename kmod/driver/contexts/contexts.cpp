// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/contexts/contexts.hpp"

namespace hnsx::driver {
namespace {

hw::Mpt mr_context(hw::MptState state, u32 key, u32 pdn, u32 access) {
  hw::Mpt mpt{};
  hr_reg_write(mpt, hw::MPT_ST, state);
  hr_reg_write(mpt, hw::MPT_LKEY, key);
  hr_reg_write(mpt, hw::MPT_PD, pdn);
  hr_reg_write(mpt, hw::MPT_LW_EN, (access & HNSX_ACCESS_LOCAL_WRITE) != 0);
  hr_reg_write(mpt, hw::MPT_RW_EN, (access & HNSX_ACCESS_REMOTE_WRITE) != 0);
  hr_reg_write(mpt, hw::MPT_RR_EN, (access & HNSX_ACCESS_REMOTE_READ) != 0);
  hr_reg_write(mpt, hw::MPT_ATOMIC_EN, (access & HNSX_ACCESS_REMOTE_ATOMIC) != 0);
  hr_reg_write(mpt, hw::MPT_BIND_EN, (access & HNSX_ACCESS_MW_BIND) != 0);
  hr_reg_write(mpt, hw::MPT_ZBVA, (access & HNSX_ACCESS_ZERO_BASED) != 0);
  hr_reg_write(mpt, hw::MPT_FLUSH_EN, (access & HNSX_ACCESS_FLUSH_GLOBAL) != 0);
  return mpt;
}

void set_page_list(hw::Mpt& mpt, const Placement& table, u32 pages) {
  hr_reg_write(mpt, hw::MPT_PBL_BA, table.root);
  hr_reg_write(mpt, hw::MPT_PBL_HOP_NUM, table.hops);
  hr_reg_write(mpt, hw::MPT_PBL_BA_PG_SZ, size_code(table.table_shift));
  hr_reg_write(mpt, hw::MPT_PBL_SIZE, pages);
}

}  // namespace

hw::Eqc eq_context(u32 eqn, const EqCaps& caps, const Placement& ring) {
  hw::Eqc eqc{};
  hr_reg_write(eqc, hw::EQC_EQ_ST, hw::EqState::Valid);
  hr_reg_write(eqc, hw::EQC_EQN, eqn);
  hr_reg_write(eqc, hw::EQC_SHIFT, log2_ceil(caps.depth));
  hr_reg_write(eqc, hw::EQC_EQE_SIZE,
               caps.entry_size == hw::kWideEqeSize ? hw::EqeSize::B64 : hw::EqeSize::Compact);
  hr_reg_write(eqc, hw::EQC_ARM_ST, hw::EqArm::AlwaysArmed);

  hr_reg_write(eqc, hw::EQC_EQE_BA, ring.root);
  hr_reg_write(eqc, hw::EQC_EQE_HOP_NUM, ring.hops);
  hr_reg_write(eqc, hw::EQC_EQE_BA_PG_SZ, size_code(ring.table_shift));
  hr_reg_write(eqc, hw::EQC_CUR_EQE_BA, ring.first_page);
  hr_reg_write(eqc, hw::EQC_NEX_EQE_BA, ring.next_page);
  return eqc;
}

hw::Change<hw::Cqc> cq_move(u32 depth, const Placement& ring) {
  hw::Change<hw::Cqc> change;
  hr_reg_write(change, hw::CQC_SHIFT, log2_ceil(depth));
  hr_reg_write(change, hw::CQC_CQE_BA, ring.root);
  hr_reg_write(change, hw::CQC_CQE_HOP_NUM, ring.hops);
  hr_reg_write(change, hw::CQC_CQE_BAR_PG_SZ, size_code(ring.table_shift));
  hr_reg_write(change, hw::CQC_CQE_CUR_BLK_ADDR, ring.first_page);
  hr_reg_write(change, hw::CQC_CQE_NEX_BLK_ADDR, ring.next_page);
  return change;
}

hw::Cqc cq_context(const Caps& caps, const CqDescription& cq) {
  hw::Cqc cqc{};
  hr_reg_write(cqc, hw::CQC_CQ_ST, hw::CqState::Valid);
  hr_reg_write(cqc, hw::CQC_CQN, cq.cqn);
  hr_reg_write(cqc, hw::CQC_CEQN, cq.ceqn);
  hr_reg_write(cqc, hw::CQC_CQE_SIZE,
               caps.cqe_size == sizeof(hw::Cqe) ? hw::CqeSize::B32 : hw::CqeSize::B64);
  if (caps.has(hw::Capability::Stash)) hr_reg_enable(cqc, hw::CQC_STASH);

  hr_reg_write(cqc, hw::CQC_TIMESTAMPS, cq.timestamps);
  hr_reg_write(cqc, hw::CQC_OVER_IGNORE, cq.ignore_overrun);
  cq_move(cq.depth, cq.ring).apply_to(cqc);

  if (caps.has(hw::Capability::CqRecordDoorbell)) {
    hr_reg_enable(cqc, hw::CQC_DB_RECORD_EN);
    hr_reg_write(cqc, hw::CQC_CQE_DB_RECORD_ADDR, cq.record);
  }
  return cqc;
}

hw::Change<hw::Srqc> srq_move(u32 depth, const Placement& wqes, const Placement& indices) {
  hw::Change<hw::Srqc> change;
  hr_reg_write(change, hw::SRQC_SHIFT, log2_ceil(depth));
  hr_reg_write(change, hw::SRQC_WQE_BT_BA, wqes.root);
  hr_reg_write(change, hw::SRQC_WQE_HOP_NUM, wqes.hops);
  hr_reg_write(change, hw::SRQC_WQE_BA_PG_SZ, size_code(wqes.table_shift));

  hr_reg_write(change, hw::SRQC_IDX_BT_BA, indices.root);
  hr_reg_write(change, hw::SRQC_IDX_HOP_NUM, indices.hops);
  hr_reg_write(change, hw::SRQC_IDX_BA_PG_SZ, size_code(indices.table_shift));
  hr_reg_write(change, hw::SRQC_IDX_CUR_BLK_ADDR, indices.first_page);
  hr_reg_write(change, hw::SRQC_IDX_NXT_BLK_ADDR, indices.next_page);
  return change;
}

hw::Srqc srq_context(const SrqDescription& srq) {
  hw::Srqc srqc{};
  hr_reg_write(srqc, hw::SRQC_SRQ_ST, hw::SrqState::Valid);
  hr_reg_write(srqc, hw::SRQC_SRQN, srq.srqn);
  hr_reg_write(srqc, hw::SRQC_PD, srq.pdn);
  hr_reg_write(srqc, hw::SRQC_RQWS, log2_ceil(srq.sges));

  srq_move(srq.depth, srq.wqes, srq.indices).apply_to(srqc);
  if (srq.xrcdn) {
    hr_reg_enable(srqc, hw::SRQC_SRQ_TYPE);
    hr_reg_write(srqc, hw::SRQC_XRCD, *srq.xrcdn);
    hr_reg_write(srqc, hw::SRQC_XRC_CQN, srq.xrc_cqn);
  }
  if (srq.record) {
    hr_reg_enable(srqc, hw::SRQC_DB_RECORD_EN);
    hr_reg_write(srqc, hw::SRQC_DB_RECORD_ADDR, *srq.record);
  }
  return srqc;
}

hw::Mpt dma_mr_context(u32 key, u32 pdn, u32 access) {
  hw::Mpt mpt = mr_context(hw::MptState::Valid, key, pdn, access);
  hr_reg_enable(mpt, hw::MPT_PA);
  return mpt;
}

hw::Mpt user_mr_context(u32 key, u32 pdn, u32 access, const RegionDescription& region) {
  hw::Mpt mpt = mr_context(hw::MptState::Valid, key, pdn, access);
  hr_reg_write(mpt, hw::MPT_VA, region.iova);
  hr_reg_write(mpt, hw::MPT_LEN, region.length);
  hr_reg_write(mpt, hw::MPT_PBL_BUF_PG_SZ, size_code(region.page_shift));
  set_page_list(mpt, region.table, region.levels != 0 ? region.levels : region.pages);
  hr_reg_write(mpt, hw::MPT_ON_DEMAND, region.levels != 0);

  // The first two pages are in the entry as well, which saves the device a read of the table.
  hr_reg_enable(mpt, hw::MPT_INNER_PA_VLD);
  hr_reg_write(mpt, hw::MPT_PA0, region.table.first_page);
  hr_reg_write(mpt, hw::MPT_PA1, region.table.next_page);
  return mpt;
}

hw::Mpt fast_mr_context(const Caps& caps, u32 key, u32 pdn, u32 max_pages, const Placement& table) {
  hw::Mpt mpt = mr_context(hw::MptState::Free, key, pdn, 0);
  hr_reg_enable(mpt, hw::MPT_FRE);
  hr_reg_enable(mpt, hw::MPT_BPD);
  hr_reg_enable(mpt, hw::MPT_RA_EN);
  hr_reg_enable(mpt, hw::MPT_R_INV_EN);
  if (caps.has(hw::Extension::LocalInvalidate)) hr_reg_enable(mpt, hw::MPT_L_INV_EN);
  set_page_list(mpt, table, max_pages);
  return mpt;
}

hw::Mpt window_context(const Caps& caps, u32 key, u32 pdn, bool type_2) {
  hw::Mpt mpt = mr_context(hw::MptState::Free, key, pdn, HNSX_ACCESS_LOCAL_WRITE);
  hr_reg_enable(mpt, hw::MPT_MR_MW);
  hr_reg_enable(mpt, hw::MPT_BPD);
  hr_reg_write(mpt, hw::MPT_BQP, type_2);
  hr_reg_enable(mpt, hw::MPT_R_INV_EN);
  hr_reg_write(mpt, hw::MPT_L_INV_EN, caps.has(hw::Extension::LocalInvalidate));
  hr_reg_write(mpt, hw::MPT_PBL_HOP_NUM, caps.ring_hops);
  return mpt;
}

}  // namespace hnsx::driver
