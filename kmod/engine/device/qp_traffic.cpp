// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP's data path: what arrives, and what it does with its turns.
#include "engine/device/local_wire.hpp"
#include "engine/device/qp.hpp"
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
class Qp::PairGuard : os::Pinned {
 public:
  PairGuard(Qp& qp, Qp* peer) : first_(&qp), second_(peer == &qp ? nullptr : peer) {
    if (second_ && second_->endpoint_.qpn < first_->endpoint_.qpn) std::swap(first_, second_);
    hnsx_spin_lock(&first_->lock_);
    if (second_) hnsx_spin_lock_nested(&second_->lock_);
  }

  ~PairGuard() {
    if (second_) hnsx_spin_unlock(&second_->lock_);
    hnsx_spin_unlock(&first_->lock_);
  }

 private:
  Qp* first_;
  Qp* second_;
};

void Qp::receive(const Packet& packet, u16 vlan) {
  const os::SpinGuard guard(lock_);
  Cursor payload(packet.payload);
  const u32 mtu = is_connected(endpoint_.service) ? endpoint_.settings.mtu : bytes_of(Mtu::B4096);
  if (packet.header.length <= mtu) return deliver_locked(packet.path, vlan, packet.header, payload);

  // A request that is too long earns a NAK, and must not pass for a run of packets.
  endpoint_.count(Counter::RxMalformed);
  if (packet.header.is_response() || packet.header.operation == Operation::Datagram) return;
  Header refused = packet.header;
  refused.operation = Operation::Unsupported;
  deliver_locked(packet.path, vlan, refused, payload);
}

void Qp::deliver_locked(const Path& path, u16 vlan, const Header& header, Cursor& payload) {
  const bool datagram = header.operation == Operation::Datagram;
  const bool from_peer = path.source == path_.destination && path.destination == path_.source;
  const bool ready = header.is_response() ? endpoint_.can_send()
                                          : endpoint_.can_receive() && endpoint_.takes_requests();
  if (!ready || header.service() != endpoint_.service || !(datagram || from_peer))
    return endpoint_.count(Counter::RxNoQp);

  bool needs_turn = false;
  if (datagram) {
    receive_datagram(endpoint_, path, vlan, header, payload);
  } else if (header.is_response()) {
    requester_.receive(header, payload);
    needs_turn = !endpoint_.sq.idle();
  } else {
    responder_.receive(header, payload);
    needs_turn = responder_.has_answers();
  }
  if (needs_turn || endpoint_.lost_a_completion()) fabric_.scheduler.schedule(*this);
}

bool Qp::take_turn(Budget& budget) {
  const u32 peer_qpn = local_peer_.load(std::memory_order_relaxed);
  Qp* peer = peer_qpn == kNoPeer ? nullptr : fabric_.qps.load(peer_qpn);
  const PairGuard guard(*this, peer);
  if (endpoint_.state() == QpState::Error) endpoint_.fail();
  if (!endpoint_.can_receive()) return false;

  const bool more =
      is_connected(endpoint_.service) ? connected_turn(peer, budget) : datagram_turn(peer, budget);
  if (endpoint_.can_receive() && endpoint_.lost_a_completion()) {
    endpoint_.raise(Event::QpFatal);
    endpoint_.fail();
  }
  // No ACK will bring back a QP whose only work could not be copied for want of memory.
  const bool stranded = !endpoint_.sq.oldest() && endpoint_.sq.has_posted_work();
  return more || budget.spent() || (endpoint_.can_send() && stranded);
}

bool Qp::connected_turn(Qp* peer, Budget& budget) {
  const Ends ends(fabric_.gids, gid_index_, vlan_, path_.destination);
  // Both sides count the packets of a run, so they must agree on the size of one.
  if ((ends.to || loopback_) && peer && peer->endpoint_.settings.mtu == endpoint_.settings.mtu) {
    LocalWire wire(fabric_.counters, peer, path_, ends.arrival_vlan());
    transmit(wire, budget);
  } else {
    NetworkWire wire(fabric_, flow_, path_, ends);
    transmit(wire, budget);
  }

  if (!endpoint_.can_send()) return false;
  const bool timed_out = requester_.watch_clock();
  arm_timer(requester_.deadline());
  return timed_out;
}

void Qp::transmit(Wire& wire, Budget& budget) {
  // Each half has its share, so that long READ responses and long sends do not starve each other.
  Budget answers = budget;
  const s32 share = budget.left();
  if (responder_.has_answers()) responder_.transmit(wire, answers);
  if (endpoint_.can_send()) requester_.transmit(wire, budget);
  budget.spend(share - answers.left());
}

bool Qp::datagram_turn(Qp* peer, Budget& budget) {
  SendQueue& sq = endpoint_.sq;
  while (endpoint_.can_send() && !budget.spent() && (sq.oldest() || sq.fetch())) {
    const SendWqe& wqe = sq.oldest()->wqe;
    if (!sq.oldest()->ok()) {
      endpoint_.complete_oldest_send();
      break;
    }
    const Ends ends(fabric_.gids, hr_reg_read(wqe, UD_WQE_SGID_IDX),
                    hr_reg_read(wqe, UD_WQE_VLAN_EN) ? hr_reg_read(wqe, UD_WQE_VLAN) : kNoVlan,
                    hr_reg_read(wqe, UD_WQE_DGID));
    const Path path = datagram_path(wqe, ends.from);
    if (!ends.to || !local_copy_ || is_ipv4(path.source) != is_ipv4(path.destination)) {
      NetworkWire wire(fabric_, flow_, path, ends);
      send_datagram(endpoint_, wire, budget);
      continue;
    }

    Qp* target = fabric_.qps.load(hr_reg_read(wqe, UD_WQE_DQPN));
    if (target && target != peer) {
      local_peer_.store(target->endpoint_.qpn, std::memory_order_relaxed);
      return true;
    }
    LocalWire wire(fabric_.counters, target, path, ends.arrival_vlan());
    send_datagram(endpoint_, wire, budget);
  }
  return false;
}

}  // namespace hnsx::engine
