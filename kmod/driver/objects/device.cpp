// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/objects/device.hpp"

#include "driver/fw/function.hpp"
#include "driver/objects/hip08.hpp"
#include "hw/cqc.hpp"
#include "hw/mpt.hpp"
#include "hw/srqc.hpp"
#include "os/random.h"

namespace hnsx::driver {

Device::Device(hnsx_bus& back_end, ib_device* verbs_device, Notify notify,
               QpFilter::Factory for_gsi)
    : ibdev(verbs_device),
      make_gsi_filter(for_gsi),
      bus(back_end),
      events(*this, bus, mailbox, notify, verbs_device) {}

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
  if (!caps_.has(hw::Extension::ShortTables)) pool.keep_tables_whole();
  // Devices under one netdev share its addresses, and only the QP number tells their packets apart.
  if (caps_.has(hw::Extension::HostNetwork)) qpns.start_near(hnsx_random());
  RETURN_IF_FAILED(mailbox.start());
  RETURN_IF_FAILED(events.start(caps_, pool));
  if (caps_.hip08) {
    hip08 = os::make<Hip08>(*this);
    RETURN_IF_FAILED(hip08 ? hip08->fence.start() : Errno::NoMemory);
  }
  RETURN_IF_FAILED(scratch_.lend(caps_));
  tuning.start(caps_);
  return Errno::Ok;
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

Result<u64> Device::read_clock() {
  hw::Clock clock{};
  RETURN_IF_FAILED(commands.read(hw::Command::QueryClock, clock));
  return hr_reg_read(clock, hw::CLOCK_TICKS);
}

bool Device::has_gsi_filter() {
  const os::MutexGuard guard(gsi_lock_);
  return gsi_filter_ != nullptr;
}

void Device::set_gsi_filter(QpFilter* filter) {
  const os::MutexGuard guard(gsi_lock_);
  gsi_filter_ = filter;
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
