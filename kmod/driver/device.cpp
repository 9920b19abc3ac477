// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/device.hpp"

#include "driver/function.hpp"
#include "driver/hip08.hpp"
#include "driver/mad_gate.hpp"
#include "driver/path.hpp"
#include "hw/cqc.hpp"
#include "hw/gmv.hpp"
#include "hw/mpt.hpp"
#include "hw/srqc.hpp"

namespace hnsx::driver {

Device::Device(hnsx_bus& back_end, ib_device* verbs_device, Notify notify, const int* window)
    : ibdev(verbs_device),
      mad_window(window),
      bus(back_end),
      events(bus, mailbox, notify, verbs_device) {}

// The members free their memory afterwards, when the device has forgotten it.
Device::~Device() {
  hip08.reset();
  events.stop();
  if (configured_ ? failed(clear_functions(commands, caps_)) : !bus.is_running()) bus.await_reset();
}

Errno Device::start() {
  const u8 revision = bus.raw().revision;
  if (revision != hw::kRevisionHip08 && revision < hw::kRevisionHip09) {
    hnsx_log_error(bus.log(), "revision %#x is neither hip08 (%#x) nor hip09 (%#x)", revision,
                   hw::kRevisionHip08, hw::kRevisionHip09);
    return Errno::NoDevice;
  }
  RETURN_IF_FAILED(commands.start());
  ASSIGN_OR_RETURN(caps_, configure_function(bus, commands));
  configured_ = true;
  // No command destroys a QP, so nothing says when silicon's caches are done with its contexts.
  if (!caps_.has(hw::Extension::FinalReset)) {
    qpcs.keep_nodes();
    scccs.keep_nodes();
  }
  RETURN_IF_FAILED(mailbox.start());
  RETURN_IF_FAILED(events.start(caps_, pool));
  if (caps_.hip08) {
    hip08 = os::make<Hip08>(*this);
    RETURN_IF_FAILED(hip08 ? hip08->fence.start() : Errno::NoMemory);
  }
  return scratch_.lend(caps_);
}

void Device::halt() {
  bus.stop_doorbells();
  events.fail_device();
}

Errno Device::check(std::initializer_list<Limit> limits) const {
  for (const auto& [what, asked, most] : limits) {
    if (asked <= most) continue;
    hnsx_log_debug(bus.log(), "%s is %lu, but at most %lu is allowed", what, asked, most);
    return Errno::Invalid;
  }
  return Errno::Ok;
}

Errno Device::resolve(hnsx_path& path) {
  hnsx_bus& raw = bus.raw();
  if (!path.roce_v1 && raw.ops->dscp_priority) {
    const int priority = raw.ops->dscp_priority(&raw, path.traffic_class >> kEcnBits);
    if (priority >= 0) path.service_level = priority;
  }
  return is_valid(path) && path.service_level < caps_.service_levels ? Errno::Ok : Errno::Invalid;
}

// hip09 has a MAC with each GID instead.
Errno Device::set_mac(const Mac& mac) {
  if (!caps_.hip08) return Errno::Ok;
  hw::SmacEntry entry{};
  hr_reg_write(entry, hw::CFG_SMAC_TB_VF_SMAC, mac);
  return commands.write(hw::Command::ConfigureSmac, entry);
}

Errno Device::set_gid(u32 index, const hnsx_gid_entry& entry) {
  {
    // What waits to be sent from the old address must not go from the new one.
    const os::MutexGuard guard(gate_lock_);
    if (mad_gate_) mad_gate_->forget_gid(index);
  }
  const Gid gid = std::to_array(entry.gid);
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
  return commands.write(hw::Command::ConfigureGmvEntry, a, b);
}

bool Device::has_mad_gate() {
  const os::MutexGuard guard(gate_lock_);
  return mad_gate_ != nullptr;
}

void Device::set_mad_gate(MadGate* gate) {
  const os::MutexGuard guard(gate_lock_);
  mad_gate_ = gate;
}

const char* Device::counter_name(u32 index) const {
  const std::span names = caps_.counter_names();
  return index < names.size() ? names[index] : kCounterNames[index - names.size()];
}

Errno Device::read_counters(u64* values) {
  const u32 first_own = caps_.counter_names().size();
  for (u32 index = 0; index < kCounterNames.size(); index++)
    values[first_own + index] = counters.read(static_cast<Counter>(index));

  if (caps_.has(hw::Extension::EngineCounters)) {
    for (u32 index = 0; index < first_own; index++) {
      hw::CounterQuery query{};
      hr_reg_write(query, hw::COUNTER_INDEX, static_cast<hw::Counter>(index));
      RETURN_IF_FAILED(commands.read(hw::Command::QueryEngineCounters, query));
      values[index] = hr_reg_read(query, hw::COUNTER_VALUE);
    }
  } else if (first_own > 0) {
    hw::PortCounterBodies bodies{};
    RETURN_IF_FAILED(commands.read_all(hw::Command::QueryCounters, bodies));
    __builtin_memcpy(values, &bodies, first_own * sizeof(u64));
  }
  return Errno::Ok;
}

Result<u32> Device::read_context(hnsx_context_kind kind, u32 number, void* context) {
  const auto read = [&](Op op, u32 tag, u32 size) -> Result<u32> {
    RETURN_IF_FAILED(mailbox.query({op, tag}, context, size));
    return size;
  };
  switch (kind) {
    case HNSX_QPC:
      return read(Op::QueryQpc, number, caps_.qpc.entry_size);
    case HNSX_CQC:
      return read(Op::QueryCqc, number, sizeof(hw::Cqc));
    case HNSX_SRQC:
      return read(Op::QuerySrqc, number, sizeof(hw::Srqc));
    case HNSX_MPT:
      return read(Op::QueryMpt, hw::mpt_index_of(number), sizeof(hw::Mpt));
  }
  return Errno::Invalid;
}

}  // namespace hnsx::driver
