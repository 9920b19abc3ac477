// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rig/qp.hpp"

#include "queue/doorbell.hpp"

namespace hnsx::test {

using namespace hw;

Qp::Qp(Device& owner, const Tweak<QpChange>& tweak, u32 cq_depth)
    : device(owner),
      send_cq(owner, cq_depth),
      receive_cq(owner, cq_depth),
      qpn(owner.new_object(MailboxOp::WriteQpcBt0)),
      context_(initial_context(tweak)),
      sq_(buffer.view(), kLayout,
          {hr_reg_read(context_.value, QPC_TST), kMaxSges + kRcSgesInWqe, kMaxInline},
          send_ids_.data()) {
  sim::require(move_to(QpState::Init, context_), "a QP can be made");
}

QpChange Qp::initial_context(const Tweak<QpChange>& tweak) const {
  QpChange change;
  hr_reg_write(change, QPC_TX_CQN, send_cq.cqn);
  hr_reg_write(change, QPC_RX_CQN, receive_cq.cqn);
  hr_reg_write(change, QPC_WQE_SGE_BA, buffer.table());
  hr_reg_write(change, QPC_SQ_SHIFT, log2_ceil(kLayout.sq_depth));
  hr_reg_write(change, QPC_SGE_SHIFT, log2_ceil(kLayout.sge_depth));
  hr_reg_write(change, QPC_RQ_SHIFT, log2_ceil(kLayout.rq_depth));
  hr_reg_write(change, QPC_RQWS, log2_ceil(kLayout.rq_sges));
  hr_reg_write(change, QPC_SQ_HOP_NUM, 1);
  hr_reg_write(change, QPC_SGE_HOP_NUM, 1);
  hr_reg_write(change, QPC_RQ_HOP_NUM, 1);
  hr_reg_enable(change, QPC_RQ_RECORD_EN);
  hr_reg_write(change, QPC_RQ_DB_RECORD_ADDR, dma_of(&receive_record));
  hr_reg_enable(change, QPC_SIG_TYPE);

  hr_reg_enable(change, QPC_RRE);
  hr_reg_enable(change, QPC_RWE);
  hr_reg_enable(change, QPC_ATE);
  hr_reg_enable(change, QPC_EXT_ATE);
  hr_reg_write(change, QPC_QKEY_XRCD, kQkey);
  hr_reg_write(change, QPC_MTU, Mtu::B1024);
  hr_reg_write(change, QPC_HOPLIMIT, 64);
  hr_reg_write(change, QPC_SR_MAX, 4);
  hr_reg_write(change, QPC_AT, 14);
  hr_reg_write(change, QPC_RETRY_NUM_INIT, 7);
  hr_reg_write(change, QPC_RNR_NUM_INIT, 7);
  hr_reg_write(change, QPC_MIN_RNR_TIME, 12);
  if (tweak) tweak(change);
  return change;
}

bool Qp::modify(const QpChange& change) {
  return device.mailbox(MailboxOp::ModifyQpc, qpn, &change);
}

bool Qp::move_to(QpState state, QpChange change) {
  hr_reg_write(change, QPC_QP_ST, state);
  return modify(change);
}

void Qp::connect(const Gid& address, u32 peer_qpn, u32 psn) {
  QpChange receiving;
  hr_reg_write(receiving, QPC_DGID, address);
  hr_reg_write(receiving, QPC_DQPN, peer_qpn);
  hr_reg_write(receiving, QPC_RX_REQ_EPSN, psn);
  QpChange sending;
  hr_reg_write(sending, QPC_SQ_CUR_PSN, psn);
  sim::require(move_to(QpState::Rtr, receiving) && move_to(QpState::Rts, sending),
               "a QP can be connected");
}

u64 Qp::doorbell_after(queue::Posted posted) {
  sim::require(posted == queue::Posted::Ok, "the SQ takes the request");
  sends_++;
  return queue::sq_doorbell(qpn, sq_.producer_index(), 0);
}

u64 Qp::stage(SendWqe wqe, const Sges& sges) {
  return doorbell_after(sq_.post(wqe, sends_, std::span(sges)));
}

void Qp::post_inline(SendWqe wqe, const Bytes& payload) {
  const UserSge sge{dma_of(payload.data()), static_cast<u32>(payload.size()), 0};
  device.ring(doorbell_after(sq_.post_inline(wqe, sends_, std::span(&sge, 1))));
}

void Qp::post_wide_atomic(SendWqe wqe, const UserSge& result, const Bytes& swap_add,
                          const Bytes& compare) {
  device.ring(doorbell_after(sq_.post_wide_atomic(wqe, sends_, result, swap_add.data(),
                                                  compare.empty() ? nullptr : compare.data())));
}

void Qp::post_as_is(const SendWqe& wqe) {
  device.ring(doorbell_after(sq_.post_as_is(wqe, sends_)));
}

void Qp::post_receive(const Sges& sges) {
  sim::require(rq_.post(receives_++, std::span(sges)) == queue::Posted::Ok, "the RQ has room");
  queue::record_produced(receive_record, rq_.producer_index());
}

std::optional<Completion> Qp::poll_send() {
  const std::optional<Cqe> cqe = send_cq.poll();
  if (!cqe) return {};
  return Completion{sq_.retire(hr_reg_read(*cqe, CQE_WQE_IDX)), *cqe};
}

// The slot that the device names gives the wr_id, so a completion out of order shows.
std::optional<Completion> Qp::poll_receive() {
  const std::optional<Cqe> cqe = receive_cq.poll();
  if (!cqe) return {};
  if (rq_.outstanding() > 0) rq_.retire_oldest();
  return Completion{receive_ids_.at(hr_reg_read(*cqe, CQE_WQE_IDX)), *cqe};
}

}  // namespace hnsx::test
