// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the driver's commands and doorbells do to a QP.
#include "engine/datapath/qp.hpp"

namespace hnsx::engine {

using namespace hw;

os::Box<QueuePair> QueuePair::create(DeviceState& device, u32 qpn, const Qpc& qpc,
                                     const Attachments& attachments) {
  const size_t room = attachments.receive_sges(qpc) * sizeof(Segment);
  return os::construct_in<QueuePair>(device.command_context.allocate(sizeof(QueuePair) + room),
                                     device, qpn, qpc, attachments);
}

QueuePair::QueuePair(DeviceState& device, u32 qpn, const Qpc& qpc, const Attachments& attachments)
    : netns(hr_reg_read(qpc, QPCEX_NETNS)),
      device_(device),
      goes_by_owner_bits_(hr_reg_read(qpc, QPC_OWNER_MODE)),
      endpoint_(qpn, qpc, attachments, reinterpret_cast<Segment*>(this + 1)) {
  hnsx_timer_init(&timer_, os::call<QueuePair, &QueuePair::timer_expired>, this);
}

QueuePair::~QueuePair() {
  while (const Arrival arrival = backlog_.pop(device_.waiting_frames))
    device_.drop(*arrival, Counter::RxNoQp);
}

// Only commands change the state from INIT, and they come one at a time.
bool QueuePair::prepare(const Qpc& qpc) {
  if (!is_reliable(endpoint_.service) || endpoint_.state() != QpState::Init ||
      hr_reg_read(qpc, QPC_QP_ST) != QpState::Rtr || hr_reg_read(qpc, QPC_LBI))
    return true;
  const Gid address = hr_reg_read(qpc, QPC_DGID);
  const u16 named = hr_reg_read(qpc, QPC_SQ_VLAN_EN) ? hr_reg_read(qpc, QPC_VLAN_ID) : kNoVlan;
  const Ends ends(device_.gids, hr_reg_read(qpc, QPC_GMV_IDX), named, address);
  if (device_.local_copy() && ends.to) return true;

  const hnsx_location from = ends.from ? ends.from->location() : hnsx_location{};
  Destination* const destination =
      device_.destinations.get({address, from.netns, from.ifindex, ends.vlan});
  const os::BhGuard bh;
  const os::SpinGuard guard(lock_);
  requester_.destination = destination;
  return destination != nullptr;
}

void QueuePair::release_destination() {
  const os::SpinGuard guard(lock_);
  if (Destination* destination = std::exchange(requester_.destination, nullptr))
    device_.destinations.put(*destination);
}

void QueuePair::modify(const Change<Qpc>& change, const Qpc& qpc) {
  finish_rung_work();

  const os::SpinGuard guard(lock_);
  const QpState before = endpoint_.state();
  if (before == QpState::Init && change.selects(QPC_RX_REQ_EPSN))
    responder_.start_at(hr_reg_read(qpc, QPC_RX_REQ_EPSN));
  if (before == QpState::Sqe) requester_.restart();
  if (!endpoint_.can_send() && change.selects(QPC_SQ_CUR_PSN)) {
    endpoint_.datagram_psn = hr_reg_read(qpc, QPC_SQ_CUR_PSN);
    requester_.start_at(endpoint_.datagram_psn);
  }
  endpoint_.configure(qpc, change.selects(QPC_QP_ST));
  if (before == QpState::Init && endpoint_.can_receive()) take_path(qpc);
  if (endpoint_.state() == QpState::Error) stop_traffic_locked();
  if ((endpoint_.can_send() && !endpoint_.sq.idle()) || endpoint_.is_draining()) ask_for_turn();
}

bool QueuePair::flush_slice(const Change<Qpc>& change, const Qpc& qpc) {
  const os::SpinGuard guard(lock_);
  const auto index = [&](auto field) {
    return change.selects(field) ? std::optional<u32>(hr_reg_read(qpc, field)) : std::nullopt;
  };
  const bool more = endpoint_.flush_up_to(index(QPC_SQ_PRODUCER_IDX), index(QPC_RQ_PRODUCER_IDX));
  if (!more && endpoint_.is_flushing()) ask_for_turn();
  return more;
}

void QueuePair::take_path(const Qpc& qpc) {
  lock_.assert_held();
  local_copy_ = device_.local_copy();
  if (!is_connected(endpoint_.service)) return;
  loopback_ = hr_reg_read(qpc, QPC_LBI);
  if (loopback_) return local_peer_.store(endpoint_.settings.dest_qpn);

  gid_index_ = hr_reg_read(qpc, QPC_GMV_IDX);
  if (hr_reg_read(qpc, QPC_SQ_VLAN_EN)) vlan_ = hr_reg_read(qpc, QPC_VLAN_ID);
  const Ends ends(device_.gids, gid_index_, vlan_, hr_reg_read(qpc, QPC_DGID));
  egress_.aim({
      .source = ends.from ? ends.from->gid : Gid{},
      .destination = hr_reg_read(qpc, QPC_DGID),
      .flow_label = hr_reg_read(qpc, QPC_FL),
      .source_port = static_cast<u16>(hr_reg_read(qpc, QPC_UDPSPN)),
      .traffic_class = traffic_class_of(hr_reg_read(qpc, QPC_TC)),
      .hop_limit = static_cast<u8>(hr_reg_read(qpc, QPC_HOPLIMIT)),
      .service_level = static_cast<u8>(hr_reg_read(qpc, QPC_SL)),
  });
  has_peer_.store(true, std::memory_order_release);
  if (local_copy_ && !requester_.destination && ends.to) local_peer_ = endpoint_.settings.dest_qpn;
}

// An application may tear down as soon as it sees a receive complete, and the ACK for that
// receive may still be waiting for its turn. One that shrinks a CQ counts on this too.
void QueuePair::finish_rung_work() {
  // A frame that comes straight back must not start a pass while this QP is locked.
  const Scheduler::InlinePass pass(device_.scheduler);
  Budget budget(Scheduler::kTurn);
  while (lock_for_turn(budget, true) && !budget.spent()) budget.spend(1);
}

void QueuePair::report(Qpc& qpc) {
  const os::SpinGuard guard(lock_);
  const bool draining = endpoint_.is_draining() && endpoint_.state() == QpState::Sqd;
  hr_reg_write(qpc, QPC_QP_ST, draining ? QpState::SqDraining : endpoint_.state());
  hr_reg_write(qpc, QPC_RX_REQ_EPSN, responder_.expected_psn());
  hr_reg_write(qpc, QPC_RX_REQ_MSN, responder_.msn());
  hr_reg_write(qpc, QPC_SQ_CUR_PSN,
               is_connected(endpoint_.service) ? requester_.next_psn() : endpoint_.datagram_psn);
  endpoint_.sq.report(qpc);
  endpoint_.rq.report(qpc);
  if (hr_reg_read(qpc, QPCEX_STATUS_EN)) report_status_locked(qpc);
}

void QueuePair::retire() {
  finish_rung_work();
  {
    const os::SpinGuard guard(lock_);
    endpoint_.reset();
    stop_traffic_locked();
    hnsx_flow_release(&egress_);
  }
  hnsx_timer_cancel(&timer_);
}

// Gives back what it holds of the things that QPs share.
[[gnu::cold, gnu::noinline]] void QueuePair::stop_traffic_locked() {
  lock_.assert_held();
  requester_.stop();
  device_.sockets.leave(egress_.client);
  early_requests_.clear(device_.early_frames);
  early_responses_.clear(device_.early_frames);
}

void QueuePair::release_route() {
  const os::SpinGuard guard(lock_);
  hnsx_flow_release(&egress_);
}

void QueuePair::ring_send(u32 producer) {
  endpoint_.sq.ring(producer);
  ask_for_turn();
}

void QueuePair::look_for_work() {
  const os::SpinGuard guard(lock_);
  if (goes_by_owner_bits_ && endpoint_.can_send() && endpoint_.sq.ring_by_owner_bits())
    ask_for_turn();
}

// The timer may run early or for nothing, so it is restarted only to bring it forward.
void QueuePair::arm_timer(u64 deadline) {
  const u64 running = timer_deadline_.load();
  if (deadline == 0 || (running != 0 && running <= deadline)) return;
  timer_deadline_.store(deadline);
  hnsx_timer_start(&timer_, deadline);
}

void QueuePair::timer_expired() {
  timer_deadline_.store(0);
  ask_for_turn();
}

}  // namespace hnsx::engine
