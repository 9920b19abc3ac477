// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/objects/mr.hpp"

#include "driver/contexts/contexts.hpp"

namespace hnsx::driver {

Errno Mr::create_dma(u32 access) {
  RETURN_IF_FAILED(entry_.reserve());
  return entry_.install(dma_mr_context(key(), pdn_, access));
}

Mr::~Mr() {
  if (!listing_) return;
  const os::MutexGuard guard(device_.regions_lock);
  listing_ = {};
}

Errno Mr::check_access(u32 access) const {
  const auto lacks = [&](u32 right, hw::Extension extension) {
    return (access & right) != 0 && !device_.caps().has(extension);
  };
  const bool unsupported = lacks(HNSX_ACCESS_ON_DEMAND, hw::Extension::OnDemand) ||
                           lacks(HNSX_ACCESS_ZERO_BASED, hw::Extension::ZeroBased) ||
                           lacks(HNSX_ACCESS_FLUSH_GLOBAL, hw::Extension::Flush);
  return unsupported ? Errno::NotSupported : Errno::Ok;
}

Errno Mr::create_user(const hnsx_user_range& range, u32 access) {
  RETURN_IF_FAILED(check_access(access));
  RETURN_IF_FAILED(entry_.reserve());
  os::Box<UserRegion> region;
  ASSIGN_OR_RETURN(region, UserRegion::create(device_, key(), range, access));
  return install_user(std::move(region), pdn_, access);
}

// Every step that a user can make fail comes before the old entry is destroyed.
Errno Mr::reregister(const Pd* pd, const hnsx_user_range* range, const u32* access) {
  if (has_windows()) return Errno::Busy;
  const u32 rights = access ? *access : access_;
  RETURN_IF_FAILED(check_access(rights));
  if (user_->range().in_dmabuf) return Errno::NotSupported;

  os::Box<UserRegion> other;
  if (range || !user_->allows(rights))
    ASSIGN_OR_RETURN(other,
                     UserRegion::create(device_, key(), range ? *range : user_->range(), rights));
  return install_user(std::move(other), pd ? pd->number() : pdn_, rights);
}

// With no `other`, the memory stays as it is. A fault in between is told to come again later.
Errno Mr::install_user(os::Box<UserRegion> other, u32 pdn, u32 access) {
  UserRegion& region = other ? *other : *user_;
  if (region.paged() && !listing_)
    ASSIGN_OR_RETURN(listing_, device_.events.regions.add(hw::mpt_index_of(key()), *this));
  if (other && paged_.exchange(nullptr)) device_.events.synchronize();
  RETURN_IF_FAILED(entry_.install(user_mr_context(key(), pdn, access, region.describe())));

  std::optional<os::MutexGuard> guard;
  if (listing_) guard.emplace(device_.regions_lock);
  if (other) std::swap(user_, other);
  pdn_ = pdn;
  access_ = access;
  paged_ = user_->paged();
  return Errno::Ok;
}

bool Mr::has_windows() {
  if (!(access_ & HNSX_ACCESS_MW_BIND) || !device_.caps().has(hw::Extension::WindowCount))
    return false;
  hw::Mpt mpt{};
  return device_.read_context(HNSX_MPT, key(), &mpt) && hr_reg_read(mpt, hw::MPT_MW_CNT) != 0;
}

Errno Mr::create_fast(u32 max_pages) {
  if (!device_.caps().has(hw::Capability::FastRegistration)) return Errno::NotSupported;
  RETURN_IF_FAILED(device_.check({{"the length of the page list", max_pages, kMaxFastRegPages}}));
  max_pages_ = std::max(max_pages, 1U);
  RETURN_IF_FAILED(mtt_.build(device_.pool, {MttRun{max_pages_, 1}}));
  RETURN_IF_FAILED(entry_.reserve());
  return entry_.install(fast_mr_context(device_.caps(), key(), pdn_, max_pages_, mtt_.placement()));
}

Errno Mr::create_integrity(u32 data_extents, u32 tuple_extents) {
  integrity_ = os::make<IntegrityMap>();
  if (!integrity_) return Errno::NoMemory;
  RETURN_IF_FAILED(integrity_->create(device_.pool, data_extents, tuple_extents));
  RETURN_IF_FAILED(entry_.reserve());
  hw::Mpt mpt = fast_mr_context(device_.caps(), key(), pdn_, 0,
                                {.root = integrity_->dma(), .table_shift = hw::kPageShift});
  hr_reg_enable(mpt, hw::MPT_PI);
  return entry_.install(mpt);
}

Errno Mr::begin_pages(u64 page_size) {
  const bool supported =
      std::bit_floor(page_size) == page_size && (page_size & device_.caps().page_sizes) != 0;
  if (max_pages_ == 0 || !supported) return Errno::Invalid;
  page_shift_ = log2_ceil(page_size);
  pages_ = 0;
  return Errno::Ok;
}

Errno Mr::add_page(u64 dma) {
  if (pages_ >= max_pages_) return Errno::NoMemory;
  mtt_.page(pages_++) = dma;
  return Errno::Ok;
}

bool Mr::describe_registration(hw::SendWqe& wqe, const hnsx_send_request& request) const {
  if (hw::mpt_index_of(request.key) != hw::mpt_index_of(key())) return false;
  hr_reg_write(wqe, hw::RC_WQE_RKEY, request.key);
  hr_reg_write(wqe, hw::FRMR_LW, (request.access & HNSX_ACCESS_LOCAL_WRITE) != 0);
  hr_reg_write(wqe, hw::FRMR_RW, (request.access & HNSX_ACCESS_REMOTE_WRITE) != 0);
  hr_reg_write(wqe, hw::FRMR_RR, (request.access & HNSX_ACCESS_REMOTE_READ) != 0);
  hr_reg_write(wqe, hw::FRMR_ATOMIC, (request.access & HNSX_ACCESS_REMOTE_ATOMIC) != 0);
  return request.opcode == HNSX_WR_REG_MR ? describe_pages(wqe, request)
                                          : describe_integrity(wqe, request);
}

bool Mr::describe_pages(hw::SendWqe& wqe, const hnsx_send_request& request) const {
  hr_reg_write(wqe, hw::RC_WQE_VA, request.address);
  hr_reg_write(wqe, hw::FRMR_LEN, request.length);
  hr_reg_write(wqe, hw::FRMR_PBL_BA, mtt_.root());
  hr_reg_write(wqe, hw::FRMR_PBL_SIZE, pages_);
  hr_reg_write(wqe, hw::FRMR_PBL_BUF_PG_SZ, size_code(page_shift_));
  return max_pages_ != 0;
}

bool Mr::describe_integrity(hw::SendWqe& wqe, const hnsx_send_request& request) const {
  const std::optional wire_length =
      integrity_ ? integrity_->apply(request.signature) : std::nullopt;
  if (!wire_length || (request.access & HNSX_ACCESS_REMOTE_ATOMIC)) return false;
  hr_reg_write(wqe, hw::FRMR_LEN, *wire_length);
  hr_reg_write(wqe, hw::FRMR_PBL_BA, integrity_->dma());
  return true;
}

}  // namespace hnsx::driver
