// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the QPs of a device share about one peer address: the congestion window, the round-trip
// time, and what is known of the path. A thousand QPs thus load the network as one flow does.
#pragma once

#include <atomic>
#include <optional>

#include "engine/common/counters.hpp"
#include "engine/congestion/batch_monitor.hpp"
#include "engine/congestion/cubic.hpp"
#include "engine/congestion/ecn.hpp"
#include "engine/congestion/host_queue_monitor.hpp"
#include "engine/congestion/round_trip.hpp"
#include "engine/congestion/wait_queue.hpp"
#include "hw/reason.hpp"
#include "os/spinlock.hpp"

namespace hnsx::engine {

// One QP's part of the window.
struct WindowShare : Waiter {
  using Waiter::Waiter;

  u32 in_flight = 0;  // bytes; written by the Destination, in the QP's own calls
};

// What a QP has done and seen since its last report. Sizes are in bytes, and times in nanoseconds.
struct Report {
  u64 now;
  u32 in_flight;
  u32 sent;
  u32 delivered;
  bool recovering;  // what it delivered was sent before a loss
  bool heard;       // from the peer, whatever it said
};

struct Demand {
  u32 packet;   // bytes
  u32 pieces;   // for a READ: how many requests may be outstanding; otherwise 0
  bool urgent;  // it is to repair a loss, and so goes ahead of those that wait
};

struct Grant {
  u32 packets;
  Ecn ecn;
  u64 retry_at;  // with no packets: when to ask again, or 0 if the QP will be woken
};

// What ICMP has said last of a packet to the peer.
struct IcmpEvidence {
  hw::Reason reason = hw::Reason::None;
  u32 dest_qpn = 0;  // 0 if that was not quoted
  u32 mtu = 0;       // with HopTooNarrow
  u64 time = 0;
};

// Of a QP that has had no answer.
struct Silence {
  u32 dest_qpn;
  u32 path_mtu;
  u64 since;         // at the earliest
  u64 last_attempt;  // when it last sent
};

// Callers have bottom halves off.
class Destination : os::NonMovable {
 public:
  // The same address may be another host on another netdev.
  struct Key {
    Gid address;
    u64 netns;
    u32 ifindex;
    u16 vlan;

    bool operator==(const Key&) const = default;
  };

  Destination(const Key& peer, Counters& counters);

  // What is granted counts as in flight until the next report.
  Grant acquire(WindowShare& share, const Report& report, const Demand& demand);
  void end_turn(WindowShare& share, const Report& report);
  void leave(WindowShare& share);

  void on_round_trip(u64 sample, u64 now);
  // The least and latest round trips read as 0 until the next sample. Repairs give none, so stale
  // values could otherwise make one lost packet after another look merely late.
  void doubt_round_trip();
  // From an answer that may be to either copy of a packet. It times probes until there is a sample.
  void guess_round_trip(u64 guess);
  // A packet that was sent again has proved needless, after this long.
  void on_needless_resend(u64 elapsed);
  // For a packet that was sent no later than `sent_at`. Gives the reduction that it counts towards.
  u8 on_loss(u64 sent_at, u64 now);
  // The packet was only `late`, not lost.
  void on_reordering(std::optional<u8> reduction, u64 late);
  void on_timeout(u64 waited_since, u64 now);
  // A CE mark on a response, a standing queue in this host, or a CNP.
  void on_congestion_mark(u64 now);
  void on_cnp(u64 now);
  void on_turn(const TurnTotals& totals);

  void on_icmp_error(const IcmpEvidence& evidence);

  // What ICMP has said that fits, or else whether the peer has answered others.
  hw::Reason explain(const Silence& silence);

  u64 window() {
    const os::SpinGuard guard(lock_);
    return algorithm_.window();
  }
  u64 smoothed_round_trip() {
    const os::SpinGuard guard(lock_);
    return round_trip_.smoothed();
  }

  // These take no lock.
  u64 probe_delay(u64 timeout) const;
  // Up to a quarter. Hosts that lost their packets in one overflow would otherwise all send again
  // at the same moment, and lose those too.
  u64 jitter_for(u64 delay) const { return delay * jitter_ / 1024; }
  u64 least_round_trip() const { return least_round_trip_.load(std::memory_order_relaxed); }
  u64 latest_round_trip() const { return latest_round_trip_.load(std::memory_order_relaxed); }
  // How long a gap may be reordering, and not loss.
  u64 reordering_delay() const { return reordering_delay_.load(std::memory_order_relaxed); }
  bool has_round_trip() const { return newest_delivery() != 0; }
  u64 last_heard() const { return last_heard_.load(std::memory_order_relaxed); }
  // When the newest packet that is known to have arrived was sent.
  u64 newest_delivery() const { return newest_delivery_.load(std::memory_order_relaxed); }
  bool allows_batches() const { return allows_batches_.load(std::memory_order_relaxed); }
  void set_link_mtu(u32 bytes) { link_mtu_.store(bytes, std::memory_order_relaxed); }

  const Key key;
  HostQueueMonitor host_queue;
  // For the DestinationTable.
  Destination* next = nullptr;
  u32 users = 0;

 private:
  void take_report_locked(WindowShare& share, const Report& report);
  u32 quantum_locked(u32 packet) const;
  u32 room_locked(u32 packet) const;
  void note_limited_locked(u64 now);
  void wake_next_locked(const WindowShare& running);
  Ecn marking_locked(u64 now, bool bulk);
  void set_probe_delay_locked(u64 delay);
  void take_mark_locked(u64 now);
  void trace_window_locked(const char* cause, u64 before) const;
  void reduce_locked(u64 sent_at, u64 now, const Mark& mark = {});

  Counters& counters_;
  const u8 jitter_;
  std::atomic<u64> probe_delay_;
  std::atomic<u64> stretched_probe_delay_{0};
  std::atomic<u64> least_round_trip_{0};
  std::atomic<u64> latest_round_trip_{0};
  std::atomic<u64> reordering_delay_{0};
  std::atomic<u64> last_heard_{0};
  std::atomic<u64> newest_delivery_{0};
  std::atomic<u32> link_mtu_{0};
  std::atomic<bool> allows_batches_{true};

  // Guards what follows, and writes to all above but link_mtu_. It nests inside a QP's lock.
  os::SpinLock<Destination> lock_{"hnsx_soft destination"};
  Cubic algorithm_;
  Cubic before_reduction_;
  RoundTrip round_trip_;
  BatchMonitor batches_;
  WaitQueue waiters_;
  IcmpEvidence icmp_;
  u64 in_flight_ = 0;
  u64 limited_until_ = 0;  // the window grows only while it is what limits the senders
  u64 next_send_at_ = 0;   // for pacing
  u64 reduced_at_ = 0;
  u64 ecn_probed_at_ = 0;
  u32 awaited_packet_ = 0;  // the packet size of the first waiter, as far as is known
  u32 reasons_ = 0;         // for the last reduction, less those that proved false
  u8 reductions_ = 0;       // numbers them
  u8 losses_since_reordering_ = 0;
  u8 ecn_probes_ = 0;
  bool answers_ecn_ = false;
};

}  // namespace hnsx::engine
