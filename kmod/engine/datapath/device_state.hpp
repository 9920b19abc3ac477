// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the QPs of one device share on the data path, and the way in for packets.
#pragma once

#include "engine/common/counters.hpp"
#include "engine/common/traits.hpp"
#include "engine/congestion/destination_table.hpp"
#include "engine/datapath/arrival.hpp"
#include "engine/datapath/failure_log.hpp"
#include "engine/datapath/gid_table.hpp"
#include "engine/datapath/group_table.hpp"
#include "engine/datapath/rx_backlog.hpp"
#include "engine/datapath/transmit_sockets.hpp"
#include "engine/engine.h"
#include "engine/scheduling/scheduler.hpp"
#include "engine/transport/icrc.hpp"

namespace hnsx::engine {

class QueuePair;

class DeviceState : os::NonMovable {
 public:
  DeviceState(hnsx_port* ethernet, const hnsx_engine_settings& chosen, const Traits& behaviour)
      : port(ethernet), settings(chosen), traits(behaviour) {}

  // May sleep. False if memory is short.
  bool start();

  // These need bottom halves off. The first two are as in engine.h.
  u64 claim(const hnsx_arrival& arrival, const hnsx_ingress& ingress);
  void receive(Arrival arrival, const hnsx_ingress& ingress);
  // For what receive() has handed on. Counts the packets in that set, and calls `take` with each
  // that is sound, while the arrival shows it.
  template <class Take>
  void admit(hnsx_arrival& arrival, Counters& set, Take take);
  void on_icmp_error(const hnsx_icmp_error& error);

  // For an arrival that reaches no QP. With a reason, it is logged too.
  void drop(hnsx_arrival& arrival, hw::Counter cause, hw::Reason reason = hw::Reason::None,
            u64 netns = 0);
  // For packets of which nothing more is known.
  void count_drop(hw::Counter cause, u32 packets = 1);

  void set_home(u64 netns);
  // May sleep.
  void release_routes();

  bool local_copy() const { return __atomic_load_n(settings.local_copy, __ATOMIC_RELAXED); }

  hnsx_port* const port;
  const hnsx_engine_settings settings;
  const Traits traits;
  CommandContext command_context{traits.atomic_commands};
  CpuTallies waiting_frames;
  Tally early_frames{0};
  Counters counters{settings.name};  // set 0
  // Members are destroyed from the last up. QPs are freed by RCU and update the three above as
  // they go, so this waits for RCU after the QPs' owners are gone and before those are.
  os::RcuBarrier barrier;
  FailureLog failures;
  GidTable gids{command_context, port};
  GroupTable groups;
  DestinationTable destinations{command_context, counters};
  TransmitSockets sockets{port};
  ObjectTable<QueuePair> qps;
  Scheduler scheduler;

 private:
  void receive_for_group(hnsx_arrival& arrival, const hnsx_ingress& ingress);
  void deliver_to_group(hnsx_arrival& arrival, const Packet& packet, const hnsx_ingress& ingress);
  bool check(hnsx_arrival& arrival, Counters& set, const Icrc& icrc, Packet& packet);
  void note_drop(hnsx_arrival& arrival, Counters& set, hw::Counter cause, hw::Reason reason,
                 u64 netns);

  std::atomic<u64> home_{0};
  std::atomic<u32> seniority_{0};  // more for a device that came to its home earlier
};

template <class Take>
void DeviceState::admit(hnsx_arrival& arrival, Counters& set, Take take) {
  const std::span<u8> outer = frame_of(arrival).outer;
  const std::optional<Path> path = parse_outer(outer);
  if (!path) return drop(arrival, hw::Counter::RxMalformed);
  Packet packet{*path, {}, {}};
  Icrc icrc = arrival.in_batch ? Icrc(outer, arrival.inner_length) : Icrc(outer);
  const u32 packets = packets_in(arrival);
  set.count(hw::Counter::RxPackets, packets);
  // All but the last are as long as the first.
  u32 bytes = packets * outer.size() + arrival.following * arrival.inner_length;
  for (;; icrc.advance(arrival.inner_length)) {
    // Counted before a completion can tell anybody of them.
    if (arrival.following == 0) bytes += arrival.inner_length;
    if (bytes != 0) set.count(hw::Counter::RxBytes, std::exchange(bytes, 0));
    if (check(arrival, set, icrc, packet)) take(packet);
    if (arrival.following == 0) return;
    hnsx_arrival_advance(&arrival);
  }
}

}  // namespace hnsx::engine
