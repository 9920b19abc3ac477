// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Memory windows. A window keeps only the key of its region, so the region may go at any time.
#include "engine/memory/region.hpp"

namespace hnsx::engine {

using namespace hw;

bool Region::bind(const SendWqe& wqe, const Domain& domain) {
  const os::SpinGuard guard(lock_);
  const MptState state = hr_reg_read(mpt_, MPT_ST);
  const bool empty = hr_reg_read(wqe, BIND_LEN) == 0;
  if (!window_ || state == MptState::Invalid || hr_reg_read(wqe, BIND_MW_TYPE) != serves_one_qp_)
    return false;
  // Type 2 is invalidated between binds; type 1 is bound again, or to nothing.
  if (serves_one_qp_ && (state == MptState::Valid || empty)) return false;
  if (!serves_one_qp_ && hr_reg_read(wqe, BIND_ZBVA)) return false;
  if (empty) {
    revoke_locked(MptState::Free, *domain.regions);
    return true;
  }

  Region* const region = domain.find(hr_reg_read(wqe, RC_WQE_RKEY));
  if (region == nullptr || !region->take_window(wqe, domain)) return false;
  revoke_locked(MptState::Valid, *domain.regions);

  target_serial_ = region->serial_;
  hr_reg_write(mpt_, MPT_BOUND_LKEY, hr_reg_read(wqe, RC_WQE_RKEY));
  hr_reg_write(mpt_, MPT_MW_BIND_QPN, domain.qpn);
  hr_reg_write(mpt_, MPT_LKEY, hr_reg_read(wqe, BIND_NEW_RKEY));
  hr_reg_write(mpt_, MPT_VA, hr_reg_read(wqe, RC_WQE_VA));
  hr_reg_write(mpt_, MPT_ZBVA, hr_reg_read(wqe, BIND_ZBVA));
  hr_reg_write(mpt_, MPT_LEN, hr_reg_read(wqe, BIND_LEN));
  hr_reg_write(mpt_, MPT_RR_EN, hr_reg_read(wqe, BIND_RR));
  hr_reg_write(mpt_, MPT_RW_EN, hr_reg_read(wqe, BIND_RW));
  hr_reg_write(mpt_, MPT_ATOMIC_EN, hr_reg_read(wqe, BIND_ATOMIC));
  publish();
  return true;
}

// Counts the window that `wqe` describes, if this region allows it.
bool Region::take_window(const SendWqe& wqe, const Domain& domain) {
  const u64 address = hr_reg_read(wqe, RC_WQE_VA);
  Pin held = pin({address, 0, hr_reg_read(wqe, RC_WQE_RKEY)}, Access::Bind, domain);
  if (!held) return false;

  const bool writes = hr_reg_read(wqe, BIND_RW) || hr_reg_read(wqe, BIND_ATOMIC);
  const bool allowed =
      covers(address, hr_reg_read(wqe, BIND_LEN)) && (!writes || has(Access::LocalWrite));
  if (allowed) windows_.fetch_add(1);
  held.drop();
  return allowed;
}

Region* Region::target(const ObjectTable<Region>& regions) const {
  Region* const region = target_serial_ != 0 ? regions.load(mpt_index_of(target_key_)) : nullptr;
  return region && region->serial_ == target_serial_ ? region : nullptr;
}

Region* Region::pin_target(const Domain& domain, Pin& pin) const {
  Region* const region = target(*domain.regions);
  if (region) pin = region->pin({start_, 0, target_key_}, Access::Bind, domain);
  return pin ? region : nullptr;
}

}  // namespace hnsx::engine
