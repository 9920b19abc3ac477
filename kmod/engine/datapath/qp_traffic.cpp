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

bool QueuePair::take_turn(Budget& budget) {
  const u32 peer_qpn = local_peer_.load(std::memory_order_relaxed);
  QueuePair* peer = peer_qpn == kNoPeer ? nullptr : device_.qps.load(peer_qpn);
  const PairGuard guard(*this, peer);
  // Each direction has a whole share.
  const s32 share = budget.left();
  Budget received = budget;
  drain_backlog_locked(received);
  if (endpoint_.state() == QpState::Error) endpoint_.fail();
  if (!endpoint_.can_receive()) {
    early_.clear();
    if (!endpoint_.is_flushing()) return !backlog_.empty();
    budget.spend(share);
    return true;
  }
  if (!early_.empty()) arm_timer(early_.expire());

  const bool more =
      is_connected(endpoint_.service) ? connected_turn(peer, budget) : datagram_turn(peer, budget);
  budget.spend(share - received.left());
  if (const s32 done = share - budget.left(); done != 0 && peer == nullptr)
    streaming_.store(done >= kStreamingTurn, std::memory_order_relaxed);
  if (endpoint_.can_receive() && endpoint_.lost_a_completion()) {
    endpoint_.raise(Event::QpFatal);
    endpoint_.fail();
  }
  return more || budget.spent() || endpoint_.is_flushing() || resume_sending();
}

// No ACK will bring back a QP that has posted work and none in flight. True if it can go on now.
bool QueuePair::resume_sending() {
  lock_.assert_held();
  const SendQueue& sq = endpoint_.sq;
  if (!endpoint_.can_send() || sq.oldest() || !sq.has_posted_work()) return false;
  if (sq.last_fetch_lacked_memory()) arm_timer(hnsx_now() + kWaitForMemoryNs);
  return !sq.last_fetch_lacked_memory();
}

bool QueuePair::connected_turn(QueuePair* peer, Budget& budget) {
  lock_.assert_held();
  const Ends ends(device_.gids, gid_index_, vlan_, path_.destination);
  // Both sides count the packets of a run, so they must agree on the size of one.
  if ((ends.to || loopback_) && peer && peer->endpoint_.settings.mtu == endpoint_.settings.mtu) {
    LocalWire wire(device_.counters, peer, path_, ends.arrival_vlan());
    transmit(wire, budget);
  } else {
    NetworkWire wire(device_, flow_, path_, ends);
    transmit(wire, budget);
    wire.flush();
  }

  if (!endpoint_.can_send()) return false;
  const bool timed_out = requester_.watch_clock();
  arm_timer(requester_.deadline());
  return timed_out;
}

void QueuePair::transmit(Wire& wire, Budget& budget) {
  lock_.assert_held();
  // Each half has its share, so that long READ responses and long sends do not starve each other.
  Budget answers = budget;
  const s32 share = budget.left();
  if (responder_.has_answers()) responder_.transmit(wire, answers);
  if (endpoint_.can_send()) requester_.transmit(wire, budget);
  budget.spend(share - answers.left());
}

bool QueuePair::datagram_turn(QueuePair* peer, Budget& budget) {
  lock_.assert_held();
  SendQueue& sq = endpoint_.sq;
  while (endpoint_.can_send() && !budget.spent() && (sq.oldest() || sq.fetch())) {
    const SendWqe& wqe = sq.oldest()->wqe;
    if (!sq.oldest()->ok()) {
      endpoint_.complete_oldest_send();
      break;
    }
    const Ends ends(device_.gids, hr_reg_read(wqe, UD_WQE_SGID_IDX),
                    hr_reg_read(wqe, UD_WQE_VLAN_EN) ? hr_reg_read(wqe, UD_WQE_VLAN) : kNoVlan,
                    hr_reg_read(wqe, UD_WQE_DGID));
    const Path path = datagram_path(wqe, ends.from);
    if (!ends.to || !local_copy_ || is_ipv4(path.source) != is_ipv4(path.destination)) {
      NetworkWire wire(device_, flow_, path, ends);
      send_datagram(endpoint_, wire, budget);
      wire.flush();
      continue;
    }

    QueuePair* target = device_.qps.load(hr_reg_read(wqe, UD_WQE_DQPN));
    if (target && target != peer) {
      local_peer_.store(target->endpoint_.qpn, std::memory_order_relaxed);
      return true;
    }
    LocalWire wire(device_.counters, target, path, ends.arrival_vlan());
    send_datagram(endpoint_, wire, budget);
  }
  return false;
}

}  // namespace hnsx::engine
