// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP's transmit path, which runs when the scheduler gives it a turn.
#include "engine/datapath/local_wire.hpp"
#include "engine/datapath/qp.hpp"
#include "engine/transport/datagram.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

Path datagram_path(const SendWqe& wqe, const OwnAddress* from) {
  return {
      .source = from ? from->gid : Gid{},
      .destination = hr_reg_read(wqe, UD_WQE_DGID),
      .flow_label = hr_reg_read(wqe, UD_WQE_FLOW_LABEL),
      .source_port = static_cast<u16>(hr_reg_read(wqe, UD_WQE_UDPSPN)),
      .traffic_class = traffic_class_of(hr_reg_read(wqe, UD_WQE_TCLASS)),
      .hop_limit = static_cast<u8>(hr_reg_read(wqe, UD_WQE_HOPLIMIT)),
      .service_level = static_cast<u8>(hr_reg_read(wqe, UD_WQE_SL)),
  };
}

}  // namespace

// Locks a QP and its local peer, which may be absent or the QP itself.
class QueuePair::PairGuard : os::NonMovable {
 public:
  PairGuard(QueuePair& qp, QueuePair* peer) : first_(&qp), second_(peer == &qp ? nullptr : peer) {
    if (second_ && second_->endpoint_.qpn < first_->endpoint_.qpn) std::swap(first_, second_);
    hnsx_spin_lock(&first_->lock_);
    if (second_) hnsx_spin_lock_nested(&second_->lock_);
  }

  ~PairGuard() {
    if (second_) hnsx_spin_unlock(&second_->lock_);
    hnsx_spin_unlock(&first_->lock_);
  }

 private:
  QueuePair* first_;
  QueuePair* second_;
};

[[gnu::flatten]] bool QueuePair::lock_for_turn(Budget& budget, bool on_any_cpu) {
  const u32 peer_qpn = local_peer_.load(std::memory_order_relaxed);
  QueuePair* peer = peer_qpn == kNoPeer ? nullptr : device_.qps.load(peer_qpn);
  const PairGuard guard(*this, peer);
  if (!on_any_cpu && device_.scheduler.has_frames_elsewhere(*this)) return true;
  bool has_more = take_turn_locked(peer, budget);
  if (peer && peer != this && peer->owed_turn_) let_peer_answer_locked(*peer, budget);
  has_more |= owed_turn_;
  owed_turn_ = false;
  return has_more;
}

// If the peer's turn needs the two locks that are held, it has it now.
void QueuePair::let_peer_answer_locked(QueuePair& peer, Budget& budget) {
  peer.lock_.assert_held();
  peer.owed_turn_ = false;
  Budget share(Scheduler::kTurn);
  if (peer.local_peer_.load(std::memory_order_relaxed) != endpoint_.qpn ||
      !is_connected(peer.endpoint_.service) || peer.take_turn_locked(this, share))
    peer.ask_for_turn();
  budget.spend(Scheduler::kTurn - share.left());
}

[[gnu::flatten, gnu::noinline]] bool QueuePair::take_turn_locked(QueuePair* peer, Budget& budget) {
  lock_.assert_held();
  const bool more = work_locked(peer, budget);
  device_.sockets.end_turn(egress_.client);
  if (!endpoint_.can_receive()) stop_traffic_locked();
  if (endpoint_.trouble.has_failed) [[unlikely]]
    log_failure_locked();
  return more;
}

bool QueuePair::work_locked(QueuePair* peer, Budget& budget) {
  lock_.assert_held();
  // Work that is posted from here on asks for a turn on its poster's CPU. If this one took it along
  // with an ACK, one CPU would serve both sides of a conversation while the other idled.
  const bool has_sends = requester_.has_work();
  // Each direction has a whole share.
  const s32 share = budget.left();
  Budget received = budget;
  if (endpoint_.paging.holds_any() && endpoint_.can_receive()) resume_after_fault_locked();
  bool more = !is_reliable(endpoint_.service) && receive_waiting_locked(received);
  drain_backlog_locked(received);
  endpoint_.go_on_flushing();
  if (!endpoint_.can_receive()) {
    if (!endpoint_.is_flushing()) return !backlog_.empty();
    budget.spend(share);
    return true;
  }
  for (EarlyFrames* early : {&early_requests_, &early_responses_})
    if (!early->empty()) expire_kept_locked(*early);

  if (is_connected(endpoint_.service))
    connected_turn(peer, has_sends, budget);
  else
    more |= datagram_turn(peer, budget);
  arm_timer(endpoint_.paging.retry_time());
  if (endpoint_.is_draining() && !endpoint_.report_if_drained())
    arm_timer(hnsx_now() + kWaitForMemoryNs);
  budget.spend(share - received.left());
  if (const s32 done = share - budget.left(); done != 0 && peer == nullptr)
    streaming_.store(done >= kStreamingTurn, std::memory_order_relaxed);
  if (endpoint_.can_receive() && endpoint_.lost_a_completion()) {
    endpoint_.raise(Event::QpFatal);
    endpoint_.fail(Reason::CqOverrun);
  }
  return more || budget.spent() || endpoint_.is_flushing() || (has_sends && resume_sending());
}

// A reliable sender sends them again.
[[gnu::cold, gnu::noinline]] void QueuePair::expire_kept_locked(EarlyFrames& kept) {
  lock_.assert_held();
  if (hnsx_now() < kept.deadline()) return arm_timer(kept.deadline());
  const u32 dropped = kept.clear(device_.early_frames);
  if (!is_reliable(endpoint_.service)) drop_for_want_of_page_locked(dropped);
}

// No ACK will bring back a QP that has posted work and none in flight. True if it can go on now.
bool QueuePair::resume_sending() {
  lock_.assert_held();
  const SendQueue& sq = endpoint_.sq;
  if (!endpoint_.may_start_work() || sq.oldest() || !sq.has_posted_work() ||
      endpoint_.paging.holds(PageWait::Sends))
    return false;
  if (sq.last_fetch_lacked_memory()) arm_timer(hnsx_now() + kWaitForMemoryNs);
  return !sq.last_fetch_lacked_memory();
}

void QueuePair::connected_turn(QueuePair* peer, bool has_sends, Budget& budget) {
  lock_.assert_held();
  const Ends ends(device_.gids, gid_index_, vlan_, egress_.path.destination);
  // Both sides count the packets of a run, so they must agree on the size of one.
  if ((ends.to || loopback_) && peer && peer->endpoint_.settings.mtu == endpoint_.settings.mtu) {
    LocalWire wire(endpoint_, peer, egress_.path, ends.recipient());
    transmit(wire, has_sends, budget);
    if (wire.was_deferred()) arm_timer(hnsx_now() + kWaitForPeerNs);
  } else {
    NetworkWire wire(device_, egress_, ends, endpoint_, requester_.destination);
    transmit(wire, has_sends, budget);
    finish(wire);
  }
}

void QueuePair::finish(NetworkWire& wire) {
  lock_.assert_held();
  arm_timer(wire.finish());
  if (wire.needs_order()) device_.scheduler.note_frames_sent(*this);
}

void QueuePair::transmit(Wire& wire, bool has_sends, Budget& budget) {
  lock_.assert_held();
  // Each half has its share, so that long READ responses and long sends do not starve each other.
  Budget answers = budget;
  const s32 share = budget.left();
  if (paused_until_ != 0 && hnsx_now() >= paused_until_) paused_until_ = 0;
  arm_timer(paused_until_);

  if (endpoint_.can_send()) requester_.check_departure(wire);
  wire.hold(paused_until_ != 0 || requester_.awaits_drain());
  if (responder_.has_answers()) responder_.transmit(wire, answers);
  wire.hold(paused_until_ != 0 && endpoint_.service == Service::Uc);
  if (has_sends && endpoint_.can_send()) {
    requester_.set_nearest_early(early_responses_.nearest_psn());
    arm_timer(requester_.transmit(wire, budget));
  }
  budget.spend(share - answers.left());
}

// Completes the datagrams that have been sent, if they have left this host. False if they have not.
bool QueuePair::complete_datagrams() {
  lock_.assert_held();
  const auto has_sent_one = [this] {
    return endpoint_.sq.oldest() && endpoint_.sq.oldest()->started;
  };
  if (has_sent_one() && !device_.sockets.has_drained(egress_.client)) return false;
  while (has_sent_one()) endpoint_.complete_oldest_send();
  return true;
}

// True if the next datagram needs a turn with another local peer.
[[gnu::noinline]] bool QueuePair::datagram_turn(QueuePair* peer, Budget& budget) {
  lock_.assert_held();
  SendQueue& sq = endpoint_.sq;
  for (;;) {
    const bool drained = complete_datagrams();
    if (!endpoint_.may_start_work() || budget.spent() || endpoint_.paging.holds(PageWait::Sends))
      return false;
    SendWork* work = sq.newest();
    // Nothing is sent after work that has failed.
    if (work == nullptr || (work->started && work->ok())) work = sq.fetch();
    if (work == nullptr) return false;
    if (!work->ok()) {
      work->started = true;
      if (drained) complete_datagrams();
      return false;
    }

    const SendWqe& wqe = work->wqe;
    const OwnAddress* from = device_.gids.at(hr_reg_read(wqe, UD_WQE_SGID_IDX));
    const Ends ends(device_.gids, from && may_use(*from) ? from : nullptr,
                    hr_reg_read(wqe, UD_WQE_VLAN_EN) ? hr_reg_read(wqe, UD_WQE_VLAN) : kNoVlan,
                    hr_reg_read(wqe, UD_WQE_DGID));
    const Path path = datagram_path(wqe, ends.from);
    if (!ends.to || !local_copy_ || is_ipv4(path.source) != is_ipv4(path.destination)) {
      egress_.aim(path);
      NetworkWire wire(device_, egress_, ends, endpoint_, nullptr);
      const bool sent = send_datagram(endpoint_, *work, wire, budget);
      finish(wire);
      if (!sent) return false;
      continue;
    }

    QueuePair* target = device_.qps.load(hr_reg_read(wqe, UD_WQE_DQPN));
    if (target && target != peer) {
      local_peer_.store(target->endpoint_.qpn, std::memory_order_relaxed);
      return true;
    }
    LocalWire wire(endpoint_, target, path, ends.recipient());
    if (send_datagram(endpoint_, *work, wire, budget)) continue;
    if (wire.was_deferred()) arm_timer(hnsx_now() + kWaitForPeerNs);
    return false;
  }
}

}  // namespace hnsx::engine
