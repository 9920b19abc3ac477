// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/memory/region.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

constexpr u32 right(Access access, bool granted = true) {
  return static_cast<u32>(granted) << static_cast<u32>(access);
}

}  // namespace

Region* Domain::find(u32 key) const {
  Region* region = regions->load(mpt_index_of(key));
  return region && region->pd() == pd ? region : nullptr;
}

Refusal Domain::explain(const Segment& segment, Access access) const {
  Region* const region = regions->load(mpt_index_of(segment.key));
  return region ? region->explain(segment, access, *this) : Refusal::KeyUnknown;
}

Region::Region(u32 number, const Mpt& mpt, Counters& counters)
    : hnsx_rcu_head{},
      counters_(counters),
      number_(number),
      pd_(hr_reg_read(mpt, MPT_PD)),
      max_pages_(hr_reg_read(mpt, MPT_PBL_SIZE)),
      window_(hr_reg_read(mpt, MPT_MR_MW)),
      serves_one_qp_(window_ && hr_reg_read(mpt, MPT_BQP)),
      mpt_(mpt) {
  if (hr_reg_read(mpt, MPT_ST) == MptState::Valid) publish();
}

Pin Region::pin(const Segment& segment, Access access, const Domain& domain) {
  // A stream of stale keys costs no atomic operation.
  if (live_key_.load(std::memory_order_relaxed) != segment.key) return Pin();
  // Pairs with revoke_locked: it sees this pin, or the second check finds the key gone.
  Pin pin = pins_.take();
  if (live_key_.load() != segment.key || !allows(segment, access, domain)) pin.drop();
  return pin;
}

// If nothing else is wrong with a window, the region behind it has gone.
Refusal Region::explain(const Segment& segment, Access access, const Domain& domain) {
  const auto first_fault = [&] {
    if (live_key_.load() != segment.key || (physical_ && !domain.privileged))
      return Refusal::KeyUnknown;
    if (pd_ != domain.pd) return Refusal::WrongPd;
    if (serves_one_qp_ && domain.qpn != qpn_) return Refusal::OtherQp;
    if (!has(access)) return Refusal::RightMissing;
    return window_ && covers(segment.address, segment.length) ? Refusal::KeyUnknown
                                                              : Refusal::OutOfRange;
  };
  Pin pin = pins_.take();
  const Refusal refusal = first_fault();
  pin.drop();
  return refusal;
}

bool Region::allows_flush(u32 key, std::optional<Segment> range, const Domain& domain) {
  const os::SpinGuard guard(lock_);
  return live_key_.load() == key &&
         allows(range.value_or(Segment{first_address_, 0, key}), Access::Flush, domain);
}

bool Region::allows(const Segment& segment, Access access, const Domain& domain) const {
  if (!has(access) || (serves_one_qp_ && domain.qpn != qpn_)) return false;
  return physical_ ? domain.privileged : covers(segment.address, segment.length);
}

bool Region::covers(u64 address, u64 length) const {
  u64 end = 0;
  return address >= first_address_ &&
         !__builtin_add_overflow(address - first_address_, length, &end) && end <= length_;
}

std::span<u8> Region::run(u64 address, u32 limit, bool writes) const {
  if (physical_) return {translate<u8>(address), limit};
  const u64 offset = address - first_page_;
  return on_demand_ ? pages_.run_if_present(offset, limit, writes) : pages_.run(offset, limit);
}

bool Region::pages_cover(const SendWqe& wqe) const {
  const u64 length = hr_reg_read(wqe, FRMR_LEN);
  const u32 pages = hr_reg_read(wqe, FRMR_PBL_SIZE);
  const u64 page_bytes = u64{kPageSize} << hr_reg_read(wqe, FRMR_PBL_BUF_PG_SZ);
  const u64 mapped = pages * page_bytes;
  return pages <= max_pages_ && length <= mapped &&
         (hr_reg_read(wqe, RC_WQE_VA) & (page_bytes - 1)) <= mapped - length;
}

bool Region::fast_register(const SendWqe& wqe) {
  const bool remote =
      hr_reg_read(wqe, FRMR_RR) || hr_reg_read(wqe, FRMR_RW) || hr_reg_read(wqe, FRMR_ATOMIC);
  const os::SpinGuard guard(lock_);
  if (!hr_reg_read(mpt_, MPT_FRE) || hr_reg_read(mpt_, MPT_ST) != MptState::Free ||
      hr_reg_read(wqe, FRMR_PBL_BA) != hr_reg_read(mpt_, MPT_PBL_BA) ||
      (remote && !hr_reg_read(mpt_, MPT_RA_EN)))
    return false;
  // A value that straddles a tuple is nowhere in memory, so an integrity region has no atomics.
  if (hr_reg_read(mpt_, MPT_PI) ? hr_reg_read(wqe, RC_WQE_VA) != 0 || hr_reg_read(wqe, FRMR_ATOMIC)
                                : !pages_cover(wqe))
    return false;

  hr_reg_write(mpt_, MPT_LKEY, hr_reg_read(wqe, RC_WQE_RKEY));
  hr_reg_write(mpt_, MPT_VA, hr_reg_read(wqe, RC_WQE_VA));
  hr_reg_write(mpt_, MPT_LEN, hr_reg_read(wqe, FRMR_LEN));
  hr_reg_write(mpt_, MPT_PBL_SIZE, hr_reg_read(wqe, FRMR_PBL_SIZE));
  hr_reg_write(mpt_, MPT_PBL_BUF_PG_SZ, hr_reg_read(wqe, FRMR_PBL_BUF_PG_SZ));
  hr_reg_write(mpt_, MPT_LW_EN, hr_reg_read(wqe, FRMR_LW));
  hr_reg_write(mpt_, MPT_RR_EN, hr_reg_read(wqe, FRMR_RR));
  hr_reg_write(mpt_, MPT_RW_EN, hr_reg_read(wqe, FRMR_RW));
  hr_reg_write(mpt_, MPT_ATOMIC_EN, hr_reg_read(wqe, FRMR_ATOMIC));
  hr_reg_write(mpt_, MPT_ST, MptState::Valid);
  publish();
  return true;
}

[[gnu::noinline]] bool Region::invalidate(u32 key, Side side, const Domain& domain) {
  const os::SpinGuard guard(lock_);
  const MptState state = hr_reg_read(mpt_, MPT_ST);
  const bool enabled =
      side == Side::Local ? hr_reg_read(mpt_, MPT_L_INV_EN) : hr_reg_read(mpt_, MPT_R_INV_EN);
  if (!enabled || state == MptState::Invalid) return false;
  if (state == MptState::Valid && key != hr_reg_read(mpt_, MPT_LKEY)) return false;
  if (window_ && !serves_one_qp_) return false;
  if (window_ && state == MptState::Valid && domain.qpn != qpn_) return false;
  revoke_locked(MptState::Free, *domain.regions);
  return true;
}

void Region::retire(const ObjectTable<Region>& regions) {
  const os::SpinGuard guard(lock_);
  revoke_locked(MptState::Invalid, regions);
}

void Region::report(Mpt& mpt) {
  const os::SpinGuard guard(lock_);
  mpt = mpt_;
  hr_reg_write(mpt, MPT_MW_CNT, windows_.load());
}

void Region::revoke_locked(MptState state, const ObjectTable<Region>& regions) {
  lock_.assert_held();
  hr_reg_write(mpt_, MPT_ST, state);
  live_key_.store(kNoKey);
  pins_.wait();

  if (Region* region = target(regions)) region->windows_.fetch_sub(1);
  target_serial_ = 0;
}

// Under the lock, or before anybody else can see the region.
void Region::publish() {
  on_demand_ = !window_ && hr_reg_read(mpt_, MPT_ON_DEMAND);
  pages_ = {hr_reg_read(mpt_, MPT_PBL_BA),
            on_demand_ ? hr_reg_read(mpt_, MPT_PBL_SIZE) : hr_reg_read(mpt_, MPT_PBL_HOP_NUM),
            hr_reg_read(mpt_, MPT_PBL_BA_PG_SZ), hr_reg_read(mpt_, MPT_PBL_BUF_PG_SZ)};
  if (!window_ && hr_reg_read(mpt_, MPT_PI))
    integrity_.emplace(*translate<PiTable>(hr_reg_read(mpt_, MPT_PBL_BA)),
                       hr_reg_read(mpt_, MPT_LKEY), counters_);
  start_ = hr_reg_read(mpt_, MPT_VA);
  first_page_ = start_ & ~(pages_.page_bytes() - 1);
  first_address_ = hr_reg_read(mpt_, MPT_ZBVA) ? 0 : start_;
  key_ = hr_reg_read(mpt_, MPT_LKEY);
  length_ = hr_reg_read(mpt_, MPT_LEN);
  physical_ = hr_reg_read(mpt_, MPT_PA);
  qpn_ = hr_reg_read(mpt_, MPT_MW_BIND_QPN);
  target_key_ = hr_reg_read(mpt_, MPT_BOUND_LKEY);
  rights_ = right(Access::RemoteRead, hr_reg_read(mpt_, MPT_RR_EN)) |
            right(Access::RemoteWrite, hr_reg_read(mpt_, MPT_RW_EN)) |
            right(Access::RemoteAtomic, hr_reg_read(mpt_, MPT_ATOMIC_EN));
  if (!window_)
    rights_ |= right(Access::LocalRead) | right(Access::LocalWrite, hr_reg_read(mpt_, MPT_LW_EN)) |
               right(Access::Bind, hr_reg_read(mpt_, MPT_BIND_EN) && !physical_ && !integrity_) |
               right(Access::Flush, hr_reg_read(mpt_, MPT_FLUSH_EN));
  live_key_.store(key_, std::memory_order_release);
}

}  // namespace hnsx::engine
