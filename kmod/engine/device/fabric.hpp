// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the QPs of one device share on the data path, and the way in for packets.
#pragma once

#include "engine/counters.hpp"
#include "engine/device/gid_table.hpp"
#include "engine/device/group_table.hpp"
#include "engine/device/scheduler.hpp"
#include "engine/engine.h"
#include "engine/memory/atomic_unit.hpp"
#include "engine/net/port.h"

namespace hnsx::engine {

class Qp;
struct Packet;

class Fabric : os::Pinned {
 public:
  Fabric(hnsx_port* ethernet, const hnsx_engine_model& chosen) : port(ethernet), model(chosen) {}

  // With bottom halves off.
  void receive(std::span<u8> frame, u16 vlan);

  bool local_copy() const { return __atomic_load_n(model.local_copy, __ATOMIC_RELAXED); }
  bool has_extensions() const { return model.register_page == nullptr; }

  hnsx_port* const port;
  const hnsx_engine_model model;
  Counters counters;
  AtomicUnit atomics;
  GidTable gids;
  GroupTable groups;
  os::XArray<Qp> qps;
  Scheduler scheduler;

 private:
  void receive_for_group(std::span<const u8> frame, const Packet& packet, u16 vlan);
};

}  // namespace hnsx::engine
