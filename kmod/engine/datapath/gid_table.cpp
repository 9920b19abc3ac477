// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/datapath/gid_table.hpp"

namespace hnsx::engine {

bool GidTable::set(u8 index, const Gid& gid, const Mac& mac, u16 vlan) {
  context_.assert_held();
  os::Box<OwnAddress> address;
  if (gid != Gid{}) {
    address = context_.make<OwnAddress>(OwnAddress{{}, gid, mac, vlan});
    if (!address) return false;
    used_ = std::max(used_.load(), index + 1U);
  }
  replace(index, address.release());
  return true;
}

void GidTable::clear() {
  for (u32 index = 0; index < kMaxGids; index++) replace(index, nullptr);
}

void GidTable::replace(u8 index, OwnAddress* address) {
  if (OwnAddress* old = entries_[index].exchange(address)) os::delete_after_readers(old);
}

const OwnAddress* GidTable::find(const Gid& gid, u16 vlan) const {
  const OwnAddress* found = nullptr;
  const u32 used = used_.load(std::memory_order_relaxed);
  for (u32 index = 0; index < used; index++) {
    const OwnAddress* address = at(index);
    if (address == nullptr || address->gid != gid) continue;
    if (address->vlan_for(vlan) == vlan) return address;
    found = address;
  }
  return found;
}

}  // namespace hnsx::engine
