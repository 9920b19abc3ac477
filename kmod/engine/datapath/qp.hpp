// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A queue pair at run time: its lock, its turns and its timer, around the transport logic.
#pragma once

#include "engine/datapath/early_frames.hpp"
#include "engine/datapath/network_wire.hpp"
#include "engine/datapath/rx_backlog.hpp"
#include "engine/transport/requester.hpp"
#include "engine/transport/responder.hpp"
#include "hw/change.hpp"
#include "os/timer.h"

namespace hnsx::engine {

// Callers have bottom halves off, unless noted. The segments of its claimed receive follow it in
// memory.
class QueuePair final : public Runnable {
 public:
  // For a command, with bottom halves as they are.
  static os::Box<QueuePair> create(DeviceState& device, u32 qpn, const hw::Qpc& qpc,
                                   const Attachments& attachments);
  QueuePair(DeviceState& device, u32 qpn, const hw::Qpc& qpc, const Attachments& attachments);
  ~QueuePair();

  // For a command, with bottom halves on, before a modify() that may connect it. False if memory is
  // short.
  bool prepare(const hw::Qpc& qpc);
  // `qpc` is the context with `change` applied.
  void modify(const hw::Change<hw::Qpc>& change, const hw::Qpc& qpc);
  // After a change to the error state, flushes towards the indices that it names. True if it has
  // not reached them yet.
  bool flush_slice(const hw::Change<hw::Qpc>& change, const hw::Qpc& qpc);
  void report(hw::Qpc& qpc);
  // For a command. Gives the set that it counted in before.
  Counters& count_in(Counters& set);
  // After this the QP touches no memory of the driver's or the user's.
  void retire();
  // For a command, after retire().
  void release_destination();
  void release_route();

  // Any context, for an RCU reader.
  void ring_send(u32 producer);
  void ring_receive(u32 producer) { endpoint_.rq.ring(producer); }
  void answer_page_fault(u16 token, hw::PageAnswer answer);

  // For a doorbell that may have been overwritten: rings for the WQEs whose owner bits are set.
  void look_for_work();

  // Whether packets on that path may be meant for it. Takes no lock.
  bool expects(const Path& path) const;
  void receive(Arrival arrival, bool mid_message);
  void receive_for_group(hnsx_arrival& arrival, const Packet& packet);
  // From a QP of this device, in its turn. False if that must try again, since this one waits for a
  // page.
  bool deliver_locked(u32 sender, const Path& path, Recipient to, const Header& header,
                      Cursor& payload);

  bool take_turn(Budget& budget) override { return lock_for_turn(budget, false); }

  u32 number() const { return endpoint_.qpn; }
  const Endpoint& endpoint() const { return endpoint_; }

  const u64 netns;  // unless 0, it may use only the addresses of this namespace

 private:
  class PairGuard;

  static constexpr u32 kNoPeer = ~0U;
  // A turn on the network that does this much is part of a stream.
  static constexpr s32 kStreamingTurn = Scheduler::kTurn / 4;
  static constexpr u64 kWaitForMemoryNs = 10'000'000;
  // A QP that waits for a page wakes only the last of the local senders that it has held up.
  static constexpr u64 kWaitForPeerNs = 1'000'000;
  // How long a CNP holds back READ responses and UC packets, for which this end keeps no window.
  static constexpr u64 kPauseAfterCnpNs = 50'000;

  void reclaim() override { os::delete_after_readers(this); }
  void wake() override { ask_for_turn(); }
  void timer_expired();
  void ask_for_turn() {
    const bool streaming = streaming_.load(std::memory_order_relaxed);
    device_.scheduler.schedule(*this, streaming ? Place::AsBefore : Place::Here);
  }

  bool receive_at_once(Arrival& arrival);
  void receive_unconnected_locked(hnsx_arrival& arrival, const Packet& packet);
  void drain_backlog_locked(Budget& budget);
  // These are true if the QP now needs a turn.
  bool receive_locked(hnsx_arrival& arrival);
  bool receive_packet_locked(hnsx_arrival& arrival, const Packet& packet);
  bool receive_kept_locked();
  bool receive_unreliable_locked(hnsx_arrival& arrival, const Packet& packet);
  bool accept_locked(hnsx_arrival& arrival, const Packet& packet);
  bool refuse_oversized_locked(const Packet& packet, Recipient to);
  bool dispatch_locked(const Path& path, Recipient to, const Header& header, Cursor& payload);
  void note_congestion_locked(const Header& header);
  void note_marked_datagram_locked(const Packet& packet, Recipient to);
  void slow_down_locked();
  bool is_from_peer(const Path& path) const {
    return are_same(path.source, egress_.path.destination) &&
           are_same(path.destination, egress_.path.source);
  }

  bool may_use(const OwnAddress& address) const {
    return netns == 0 || netns == address.location().netns;
  }
  bool listens_at(Recipient to) const;
  bool drops_locked(const Path& path, Recipient to, const Header& header);

  // In qp_diagnosis.cpp. The first is for a packet, whose `arrival` is null if it is a local copy.
  void log_trouble_locked(const Path& path, const Header& header, hnsx_arrival* arrival);
  void log_failure_locked();
  u64 netns_in_use() const;
  void report_status_locked(hw::Qpc& qpc) const;

  // In qp_paging.cpp.
  bool lacks_page_for(const Header& header) const {
    return header.operation != Operation::Ack &&
           endpoint_.paging.holds(header.is_response() ? PageWait::Responses : PageWait::Requests);
  }
  void drop_for_want_of_page_locked(u32 packets);
  bool defers_copy_locked(u32 sender, const Header& header);
  void resume_after_fault_locked();
  bool receive_waiting_locked(Budget& budget);

  void finish_rung_work();
  void take_path(const hw::Qpc& qpc);
  // These three are true if work is left.
  bool lock_for_turn(Budget& budget, bool on_any_cpu);
  bool take_turn_locked(QueuePair* peer, Budget& budget);
  bool work_locked(QueuePair* peer, Budget& budget);
  void let_peer_answer_locked(QueuePair& peer, Budget& budget);
  void expire_kept_locked(EarlyFrames& kept);
  void stop_traffic_locked();
  void connected_turn(QueuePair* peer, bool has_sends, Budget& budget);
  void transmit(Wire& wire, bool has_sends, Budget& budget);
  void finish(NetworkWire& wire);
  bool datagram_turn(QueuePair* peer, Budget& budget);
  bool complete_datagrams();
  bool resume_sending();
  void arm_timer(u64 deadline);

  DeviceState& device_;
  const bool goes_by_owner_bits_;
  std::atomic<bool> streaming_{false};
  std::atomic<bool> has_peer_{false};  // once it is set, egress_.path stays as it is
  // The QP of this device that the next turn may copy into, and must therefore lock as well.
  std::atomic<u32> local_peer_{kNoPeer};
  std::atomic<u64> timer_deadline_{0};  // 0: not running
  hnsx_timer timer_;

  // Guards what follows. Of two, the one with the lower QPN is taken first.
  os::SpinLock<QueuePair> lock_{"hnsx_soft qp"};
  u16 vlan_ = hw::kNoVlan;
  u8 gid_index_ = 0;
  bool loopback_ : 1 = false;
  bool local_copy_ : 1 = false;
  bool owed_turn_ : 1 = false;  // by the local sender whose turn it is
  Endpoint endpoint_;
  Requester requester_{endpoint_, *this};
  Responder responder_{endpoint_};
  RxBacklog backlog_;
  EarlyFrames early_requests_;
  EarlyFrames early_responses_;
  u64 paused_until_ = 0;
  Egress egress_{*this};
};

#ifdef HNSX_CHECK_SIZES
static_assert(sizeof(QueuePair) + 4 * sizeof(Segment) <= 1024,
              "kmalloc would give an ordinary QP twice the memory");
#endif

}  // namespace hnsx::engine
