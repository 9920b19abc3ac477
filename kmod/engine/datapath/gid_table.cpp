// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/datapath/gid_table.hpp"

#include "os/result.hpp"

namespace hnsx::engine {

OwnAddress::~OwnAddress() {
  if (interface_) hnsx_interface_free(interface_);
}

hnsx_location OwnAddress::location() const {
  return {location_->netns, __atomic_load_n(&location_->vrf, __ATOMIC_RELAXED), location_->ifindex};
}

bool OwnAddress::serves(const hnsx_location& there) const {
  if (interface_ == nullptr) return true;
  const hnsx_location here = location();
  return here.netns == there.netns &&
         (is_link_local(gid) ? here.ifindex == there.ifindex : here.vrf == there.vrf);
}

bool GidTable::set(u8 index, const Gid& gid, u16 vlan, Netdev netdev) {
  context_.assert_held();
  if (gid == Gid{}) {
    remove(index);
    return true;
  }
  os::Box<OwnAddress> address = context_.make<OwnAddress>(index, gid, vlan);
  if (!address) return false;
  if (netdev.ifindex != 0) {
    const Errno status =
        from_kernel(hnsx_interface_open(port_, netdev.netns, netdev.ifindex, &address->interface_));
    // The core hears later that a netdev has gone, and then deletes its GIDs.
    if (status == Errno::NoDevice)
      address.reset();
    else if (failed(status))
      return false;
    else
      address->location_ = hnsx_interface_location(address->interface_);
  }
  replace(index, address.release());
  return true;
}

void GidTable::clear() {
  for (u32 index = 0; index < kMaxGids; index++) replace(index, nullptr);
}

void GidTable::remove(u8 index) {
  OwnAddress* const address = entries_[index];
  if (address == nullptr || address->removed_.exchange(true)) return;
  std::atomic<OwnAddress*>* link = &buckets_[bucket_of(address->gid)];
  while (*link != address) link = &link->load()->next_;
  *link = address->next_.load();
  if (address->interface_) hnsx_interface_close(address->interface_);
}

void GidTable::replace(u8 index, OwnAddress* address) {
  remove(index);
  if (OwnAddress* old = entries_[index].exchange(address)) os::delete_after_readers(old);
  if (address == nullptr) return;
  std::atomic<OwnAddress*>& first = buckets_[bucket_of(address->gid)];
  address->next_ = first.load();
  first = address;
}

const OwnAddress* GidTable::at(u8 index) const {
  const OwnAddress* address = entries_[index].load(std::memory_order_acquire);
  if (address == nullptr || !address->removed_.load(std::memory_order_relaxed)) return address;
  return address->interface_ ? find(address->gid, address->location(), address->vlan) : nullptr;
}

const OwnAddress* GidTable::find(const Gid& gid, const hnsx_location& there, u16 vlan) const {
  const OwnAddress* found = nullptr;
  for (const OwnAddress* address = buckets_[bucket_of(gid)].load(std::memory_order_acquire);
       address; address = address->next_.load(std::memory_order_acquire)) {
    if (!are_same(address->gid, gid) || !address->serves(there)) continue;
    if (address->interface_ ? address->location().ifindex == there.ifindex
                            : address->vlan_for(vlan) == vlan)
      return address;
    found = address;
  }
  return found;
}

// A card hears only its own link, and tells the VLANs there apart.
const OwnAddress* GidTable::find(const Gid& gid, const hnsx_ingress& ingress) const {
  const OwnAddress* address = find(gid, ingress.location, ingress.vlan);
  if (address == nullptr || address->interface_) return address;
  const bool hears =
      ingress.vlan != HNSX_OTHER_LINK && address->vlan_for(ingress.vlan) == ingress.vlan;
  return hears ? address : nullptr;
}

}  // namespace hnsx::engine
