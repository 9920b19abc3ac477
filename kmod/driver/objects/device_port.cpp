// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The device's port: its paths and addresses.
#include "driver/contexts/path.hpp"
#include "driver/objects/device.hpp"
#include "hw/gmv.hpp"

namespace hnsx::driver {

Errno Device::resolve(hnsx_path& path) {
  hnsx_bus& raw = bus.raw();
  if (!path.roce_v1 && raw.ops->dscp_priority) {
    const int priority = raw.ops->dscp_priority(&raw, path.traffic_class >> kEcnBits);
    if (priority >= 0) path.service_level = priority;
  }
  return is_valid(path) && path.service_level < caps_.service_levels ? Errno::Ok : Errno::Invalid;
}

hnsx_path Device::path_to_self(hnsx_path path) const {
  const OwnAddress& own = own_addresses_[path.sgid_index];
  std::ranges::copy(own.gid, path.dgid);
  std::ranges::copy(own.mac, path.dmac);
  return path;
}

// hip09 has a MAC with each GID instead.
Errno Device::set_mac(const Mac& mac) {
  if (!caps_.hip08) return Errno::Ok;
  hw::SmacEntry entry{};
  hr_reg_write(entry, hw::CFG_SMAC_TB_VF_SMAC, mac);
  return commands.write(hw::Command::ConfigureSmac, entry);
}

Errno Device::set_home(u64 netns) {
  if (!caps_.has(hw::Extension::HostNetwork)) return Errno::Ok;
  hw::Home home{};
  hr_reg_write(home, hw::HOME_NETNS, netns);
  return commands.write(hw::Command::ConfigureHome, home);
}

Errno Device::set_gid(u32 index, const hnsx_gid_entry& entry) {
  {
    // MADs that are queued with the old GID at this index must not leave with the new one.
    const os::MutexGuard guard(gsi_lock_);
    if (gsi_filter_) gsi_filter_->on_gid_change(index);
  }
  const Gid gid = std::to_array(entry.gid);
  if (index < own_addresses_.size()) own_addresses_[index] = {gid, std::to_array(entry.mac)};
  const hw::GidType routable = is_ipv4(gid) ? hw::GidType::Ipv4 : hw::GidType::Ipv6;
  const hw::GidType type = entry.roce_v1 ? hw::GidType::RoceV1 : routable;
  if (caps_.hip08) {
    hw::SgidEntry sgid{};
    hr_reg_write(sgid, hw::CFG_SGID_TB_TABLE_IDX, index);
    hr_reg_write(sgid, hw::CFG_SGID_TB_VF_SGID, gid);
    hr_reg_write(sgid, hw::CFG_SGID_TB_VF_SGID_TYPE, type);
    return commands.write(hw::Command::ConfigureSgid, sgid);
  }
  hw::GmvEntryA a{};
  hr_reg_write(a, hw::GMV_TB_A_VF_SGID, gid);
  hr_reg_write(a, hw::GMV_TB_A_VF_SGID_TYPE, type);
  hr_reg_write(a, hw::GMV_TB_A_VF_VLAN_EN, entry.vlan != HNSX_NO_VLAN);
  if (gid != Gid{}) hr_reg_write(a, hw::GMV_TB_A_VF_VLAN_ID, entry.vlan);
  hw::GmvEntryB b{};
  hr_reg_write(b, hw::GMV_TB_B_SMAC, std::to_array(entry.mac));
  hr_reg_write(b, hw::GMV_TB_B_SGID_IDX, index);
  if (caps_.has(hw::Extension::HostNetwork)) {
    hr_reg_write(b, hw::GMV_TB_B_IFINDEX, entry.ifindex);
    hr_reg_write(b, hw::GMV_TB_B_NETNS, entry.netns);
  }
  return commands.write(hw::Command::ConfigureGmvEntry, a, b);
}

}  // namespace hnsx::driver
