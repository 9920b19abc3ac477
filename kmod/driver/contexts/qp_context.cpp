// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/contexts/qp_context.hpp"

#include "driver/contexts/path.hpp"
#include "hw/doorbell.hpp"
#include "hw/registers.hpp"
#include "uapi/hnsx-abi.h"

namespace hnsx::driver {
namespace {

using Change = hw::Change<hw::Qpc>;
using hw::QpState;

// Each turn that the scheduler gives a QP sends at least this much, from up to 2^3 SGEs.
constexpr u32 kMinBurstBytes = 1024;
constexpr u32 kBurstSgesLog2 = 3;

constexpr u32 kHip08LongestTimeout = 20;
constexpr u32 kHip08RnrTimer = 1;
constexpr u32 kPsnMask = hw::QPC_SQ_CUR_PSN.max;

constexpr bool names(const hnsx_qp_attr& attr, u32 bits) { return (attr.mask & bits) != 0; }

void enter_init(Change& change, const Caps& caps, const QpDescription& qp,
                const QpAddresses& memory) {
  change.select_all();
  hr_reg_write(change, hw::QPC_TST, qp.service);
  hr_reg_write(change, hw::QPC_PD, qp.pdn);
  hr_reg_write(change, hw::QPC_TX_CQN, qp.send_cqn);
  hr_reg_write(change, hw::QPC_RX_CQN, qp.recv_cqn);
  hr_reg_write(change, hw::QPC_FRE, qp.privileged);
  hr_reg_write(change, hw::QPC_VLAN_ID, hw::kNoVlan);
  hr_reg_write(change, hw::QPC_OWNER_MODE, caps.has(hw::Capability::OwnerDoorbell));

  hr_reg_write(change, hw::QPC_SQ_SHIFT, log2_ceil(qp.layout.sq_depth));
  hr_reg_write(change, hw::QPC_SGE_SHIFT, log2_ceil(qp.layout.sge_depth));
  const bool has_rq = qp.layout.rq_depth > 0;
  hr_reg_write(change, hw::QPC_RQ_SHIFT,
               has_rq ? log2_ceil(qp.layout.rq_depth) : hw::kNoReceiveQueue);
  hr_reg_write(change, hw::QPC_RQWS, has_rq ? log2_ceil(qp.layout.rq_sges) : hw::kNoReceiveQueue);

  if (qp.xrcdn) {
    hr_reg_enable(change, hw::QPC_XRC_QP_TYPE);
    hr_reg_write(change, hw::QPC_QKEY_XRCD, *qp.xrcdn);
  }
  if (qp.srqn) {
    hr_reg_enable(change, hw::QPC_SRQ_EN);
    hr_reg_write(change, hw::QPC_SRQN, *qp.srqn);
  }
  if (has_rq && caps.has(hw::Capability::QpRecordDoorbell)) {
    hr_reg_enable(change, hw::QPC_RQ_RECORD_EN);
    hr_reg_write(change, hw::QPC_RQ_DB_RECORD_ADDR, memory.rq_record);
  }
  if (caps.has(hw::Capability::Stash) && caps.qpc.entry_size == sizeof(hw::Qpc))
    hr_reg_enable(change, hw::QPCEX_STASH);
  if (caps.has(hw::Extension::HostNetwork)) hr_reg_write(change, hw::QPCEX_NETNS, qp.netns);
  if (qp.send_states) hr_reg_enable(change, hw::QPCEX_SEND_STATES);
  if (caps.has(hw::Extension::Reasons)) hr_reg_enable(change, hw::QPCEX_STATUS_EN);
  if (qp.counter_set != 0) hr_reg_write(change, hw::QPCEX_COUNTER_SET, qp.counter_set);
}

constexpr bool keeps_a_window(hw::Congestion algorithm) {
  return algorithm == hw::Congestion::Ldcp || algorithm == hw::Congestion::Hc3;
}

void set_bursts(Change& change, const Caps& caps, const QpDescription& qp, hw::Mtu mtu) {
  const u32 packet = hw::bytes_of(mtu);
  const u32 burst = std::max(packet, kMinBurstBytes);
  // The algorithms that keep a window need an ACK for each burst.
  const u32 unacked = keeps_a_window(qp.congestion)
                          ? burst
                          : std::bit_floor(std::max(burst, caps.max_unacked_bytes));
  hr_reg_write(change, hw::QPC_LP_PKTN_INI, log2_ceil(burst / packet));
  hr_reg_write(change, hw::QPC_ACK_REQ_FREQ, log2_ceil(unacked / packet));
}

void set_mtu(Change& change, const Caps& caps, const QpDescription& qp, hw::Mtu mtu) {
  hr_reg_write(change, hw::QPC_MTU, mtu);
  set_bursts(change, caps, qp, mtu);
}

void set_table(Change& change, const QpAddresses& memory) {
  hr_reg_write(change, hw::QPC_WQE_SGE_BA, memory.sq.root);
  hr_reg_write(change, hw::QPC_WQE_SGE_BA_PG_SZ, size_code(memory.sq.table_shift));
  hr_reg_write(change, hw::QPC_WQE_SGE_BUF_PG_SZ, size_code(hw::kPageShift));
  hr_reg_write(change, hw::QPC_SQ_HOP_NUM, memory.sq.hops);
  hr_reg_write(change, hw::QPC_SGE_HOP_NUM, memory.sge.hops);
  hr_reg_write(change, hw::QPC_RQ_HOP_NUM, memory.rq.hops);
}

void set_send_pages(Change& change, const QpAddresses& memory) {
  hr_reg_write(change, hw::QPC_SQ_CUR_BLK_ADDR, memory.sq.first_page);
  hr_reg_write(change, hw::QPC_RX_SQ_CUR_BLK_ADDR, memory.sq.first_page);
  hr_reg_write(change, hw::QPC_SQ_CUR_SGE_BLK_ADDR, memory.sge.first_page);
}

void enter_rtr(Change& change, const Caps& caps, const QpDescription& qp,
               const QpAddresses& memory) {
  set_table(change, memory);
  hr_reg_write(change, hw::QPC_RQ_CUR_BLK_ADDR, memory.rq.first_page);
  if (caps.hip08) hr_reg_write(change, hw::QPC_RQ_NXT_BLK_ADDR, memory.rq.next_page);
  if (qp.dca) hr_reg_enable(change, hw::QPC_DCA_MODE);
  hr_reg_write(change, hw::QPC_IRRL_BA, memory.irrl);
  hr_reg_write(change, hw::QPC_TRRL_BA, memory.trrl);

  hr_reg_write(change, hw::QPC_SIG_TYPE, !qp.signal_all);
  hr_reg_enable(change, hw::QPC_RMT_E2E);
  hr_reg_write(change, hw::QPC_LP_SGEN_INI, kBurstSgesLog2);
  if (qp.service == hw::Service::Ud) set_bursts(change, caps, qp, caps.max_mtu);
  if (qp.rq_inline) hr_reg_enable(change, hw::QPC_RQIE);
  if (qp.cqe_inline) {
    hr_reg_enable(change, hw::QPC_CQEIE);
    hr_reg_clear(change, hw::QPC_CQEIS);
  }

  // The responder's working state.
  hr_reg_clear(change, hw::QPC_RX_REQ_PSN_ERR);
  hr_reg_clear(change, hw::QPC_RX_REQ_MSN);
  hr_reg_clear(change, hw::QPC_RX_REQ_LAST_OPTYPE);
  hr_reg_clear(change, hw::QPC_RQ_RNR_TIMER);
  hr_reg_clear(change, hw::QPC_TRRL_HEAD_MAX);
  hr_reg_clear(change, hw::QPC_TRRL_TAIL_MAX);
}

void enter_rts(Change& change, const QpDescription& qp, const QpAddresses& memory) {
  set_send_pages(change, memory);

  // The requester's working state.
  hr_reg_clear(change, hw::QPC_IRRL_SGE_IDX);
  hr_reg_clear(change, hw::QPC_IRRL_TAIL_REAL);
  hr_reg_clear(change, hw::QPC_IRRL_PSN);
  hr_reg_clear(change, hw::QPC_IRRL_PSN_VLD);
  hr_reg_clear(change, hw::QPC_RX_ACK_MSN);
  hr_reg_clear(change, hw::QPC_ACK_LAST_OPTYPE);
  hr_reg_clear(change, hw::QPC_RETRY_MSG_MSN);
  hr_reg_clear(change, hw::QPC_RNR_RETRY_FLAG);
  hr_reg_clear(change, hw::QPC_CHECK_FLG);
  // On hip09 this ends QPC_OWNER_MODE, as the mainline driver does.
  hr_reg_clear(change, hw::QPC_V2_IRRL_HEAD);
  if (qp.dca) hr_reg_enable(change, hw::QPC_DCA_MODE);
}

void set_congestion(Change& change, const Caps& caps, const QpDescription& qp) {
  using enum hw::Congestion;
  hr_reg_write(change, hw::QPC_CONG_ALGO_TMPL_ID,
               static_cast<u32>(qp.congestion) * hw::kTemplatesPerAlgorithm + caps.mac_id);
  hr_reg_write(change, hw::QPCEX_CONG_ALG_SEL, keeps_a_window(qp.congestion));
  hr_reg_write(change, hw::QPCEX_CONG_ALG_SUB_SEL, qp.congestion == Hc3);
  hr_reg_write(change, hw::QPCEX_SQ_RQ_NOT_FORBID_EN, qp.congestion == Ldcp);
  hr_reg_write(change, hw::QPCEX_DIP_CTX_IDX_VLD, qp.congestion == Dip);
  if (qp.congestion == Dip) hr_reg_write(change, hw::QPCEX_DIP_CTX_IDX, qp.dip_index);
}

void set_path(Change& change, const Caps& caps, const QpDescription& qp, const hnsx_path& path,
              u32 dest_qpn) {
  hr_reg_write(change, hw::QPC_SL, path.service_level);
  if (path.loopback) return hr_reg_enable(change, hw::QPC_LBI);

  const queue::AddressVector av = address_vector_of(path, qp.qpn, dest_qpn);
  hr_reg_write(change, hw::QPC_DGID, av.dgid);
  hr_reg_write(change, hw::QPC_DMAC, av.dmac);
  hr_reg_write(change, hw::QPC_UDPSPN, av.udp_source_port);
  hr_reg_write(change, hw::QPC_GMV_IDX, av.sgid_index);
  hr_reg_write(change, hw::QPC_HOPLIMIT, av.hop_limit);
  hr_reg_write(change, hw::QPC_TC, path.roce_v1 ? av.traffic_class : av.traffic_class >> kEcnBits);
  hr_reg_write(change, hw::QPC_FL, av.flow_label);
  hr_reg_write(change, hw::QPC_VLAN_ID, std::min<u32>(path.vlan, hw::kNoVlan));
  if (caps.hip08 && path.vlan != HNSX_NO_VLAN) {
    hr_reg_enable(change, hw::QPC_SQ_VLAN_EN);
    hr_reg_enable(change, hw::QPC_RQ_VLAN_EN);
  }
  if (!caps.hip08 && !path.roce_v1) set_congestion(change, caps, qp);
}

// 0 waits for ever, on either revision.
constexpr u32 timeout_code(const Caps& caps, u32 timeout) {
  if (!caps.hip08 || timeout == 0) return timeout;
  return std::min(timeout, kHip08LongestTimeout) + hw::kHip08TimeoutOffset;
}

void set_requester(Change& change, const Caps& caps, const hnsx_qp_attr& attr,
                   RequestedAttributes& requested) {
  if (names(attr, HNSX_QP_TIMEOUT))
    hr_reg_write(change, hw::QPC_AT, timeout_code(caps, attr.timeout));
  if (names(attr, HNSX_QP_RETRY_CNT)) {
    hr_reg_write(change, hw::QPC_RETRY_NUM_INIT, attr.retry_cnt);
    hr_reg_write(change, hw::QPC_RETRY_CNT, attr.retry_cnt);
  }
  if (names(attr, HNSX_QP_RNR_RETRY)) {
    hr_reg_write(change, hw::QPC_RNR_NUM_INIT, attr.rnr_retry);
    hr_reg_write(change, hw::QPC_RNR_CNT, attr.rnr_retry);
  }
  if (names(attr, HNSX_QP_SQ_PSN)) {
    hr_reg_write(change, hw::QPC_SQ_CUR_PSN, attr.sq_psn);
    hr_reg_write(change, hw::QPC_SQ_MAX_PSN, attr.sq_psn);
    hr_reg_write(change, hw::QPC_RETRY_MSG_PSN, attr.sq_psn);
    hr_reg_write(change, hw::QPC_RETRY_MSG_FPKT_PSN, attr.sq_psn);
    hr_reg_write(change, hw::QPC_RX_ACK_EPSN, attr.sq_psn);
  }

  if (!names(attr, HNSX_QP_MAX_QP_RD_ATOMIC)) return;
  requested.max_rd_atomic = attr.max_rd_atomic;
  if (attr.max_rd_atomic == 0) return;
  // Rounded down, since the peer may have room for no more than it was asked for.
  hr_reg_write(change, hw::QPC_SR_MAX, log2_ceil(std::bit_floor(attr.max_rd_atomic)));
  if (caps.has(hw::Extension::ExactReadDepth))
    hr_reg_write(change, hw::QPCEX_SR_DEPTH, attr.max_rd_atomic);
}

void set_responder(Change& change, const Caps& caps, const hnsx_qp_attr& attr,
                   RequestedAttributes& requested) {
  if (names(attr, HNSX_QP_QKEY)) hr_reg_write(change, hw::QPC_QKEY_XRCD, attr.qkey);
  if (names(attr, HNSX_QP_MIN_RNR_TIMER))
    hr_reg_write(change, hw::QPC_MIN_RNR_TIME, caps.hip08 ? kHip08RnrTimer : attr.min_rnr_timer);
  if (names(attr, HNSX_QP_RQ_PSN)) {
    hr_reg_write(change, hw::QPC_RX_REQ_EPSN, attr.rq_psn);
    hr_reg_write(change, hw::QPC_RAQ_PSN, (attr.rq_psn - 1) & kPsnMask);
  }

  if (!names(attr, HNSX_QP_ACCESS_FLAGS | HNSX_QP_MAX_DEST_RD_ATOMIC)) return;
  if (names(attr, HNSX_QP_ACCESS_FLAGS)) requested.access = attr.access;
  if (names(attr, HNSX_QP_MAX_DEST_RD_ATOMIC)) {
    requested.max_dest_rd_atomic = attr.max_dest_rd_atomic;
    if (requested.max_dest_rd_atomic > 0)
      hr_reg_write(change, hw::QPC_RR_MAX, log2_ceil(requested.max_dest_rd_atomic));
  }
  // QPC_RR_MAX cannot say "none", so a depth of 0 withholds the rights that need one.
  const u32 access = requested.max_dest_rd_atomic > 0 ? requested.access
                                                      : requested.access & HNSX_ACCESS_REMOTE_WRITE;
  hr_reg_write(change, hw::QPC_RWE, (access & HNSX_ACCESS_REMOTE_WRITE) != 0);
  hr_reg_write(change, hw::QPC_RRE, (access & HNSX_ACCESS_REMOTE_READ) != 0);
  const bool atomics = (access & HNSX_ACCESS_REMOTE_ATOMIC) != 0;
  hr_reg_write(change, hw::QPC_ATE, atomics);
  hr_reg_write(change, hw::QPC_EXT_ATE, atomics);
  if (caps.has(hw::Extension::Flush))
    hr_reg_write(change, hw::QPCEX_FLUSH_EN, (access & HNSX_ACCESS_FLUSH_GLOBAL) != 0);
}

hnsx_path path_in(const hw::Qpc& qpc) {
  hnsx_path path{};
  std::ranges::copy(hr_reg_read(qpc, hw::QPC_DGID), path.dgid);
  std::ranges::copy(hr_reg_read(qpc, hw::QPC_DMAC), path.dmac);
  const u32 vlan = hr_reg_read(qpc, hw::QPC_VLAN_ID);
  path.vlan = vlan == hw::kNoVlan ? HNSX_NO_VLAN : vlan;
  path.flow_label = hr_reg_read(qpc, hw::QPC_FL);
  path.sgid_index = hr_reg_read(qpc, hw::QPC_GMV_IDX);
  path.hop_limit = hr_reg_read(qpc, hw::QPC_HOPLIMIT);
  path.service_level = hr_reg_read(qpc, hw::QPC_SL);
  path.roce_v1 = hr_reg_read(qpc, hw::QPC_UDPSPN) == 0;
  path.traffic_class = hr_reg_read(qpc, hw::QPC_TC) << (path.roce_v1 ? 0 : kEcnBits);
  return path;
}

}  // namespace

Errno check_attributes(const Caps& caps, const hnsx_qp_attr& attr) {
  const auto exceeds = [&](u32 bit, u32 value, u64 limit) {
    return names(attr, bit) && value > limit;
  };
  const bool bad =
      exceeds(HNSX_QP_PATH_MTU, attr.path_mtu - 1, static_cast<u32>(caps.max_mtu) - 1) ||
      exceeds(HNSX_QP_DEST_QPN, attr.dest_qpn, hw::QPC_DQPN.max) ||
      exceeds(HNSX_QP_TIMEOUT, attr.timeout, hw::QPC_AT.max) ||
      exceeds(HNSX_QP_RETRY_CNT, attr.retry_cnt, hw::QPC_RETRY_CNT.max) ||
      exceeds(HNSX_QP_RNR_RETRY, attr.rnr_retry, hw::QPC_RNR_CNT.max) ||
      exceeds(HNSX_QP_MIN_RNR_TIMER, attr.min_rnr_timer, hw::QPC_MIN_RNR_TIME.max) ||
      exceeds(HNSX_QP_MAX_QP_RD_ATOMIC, attr.max_rd_atomic, caps.max_rd_atomic) ||
      exceeds(HNSX_QP_MAX_DEST_RD_ATOMIC, attr.max_dest_rd_atomic, caps.max_rd_atomic) ||
      (names(attr, HNSX_QP_AV) && !is_valid(attr.path));
  return bad ? Errno::Invalid : Errno::Ok;
}

void describe_change(Change& change, const Caps& caps, const QpDescription& qp,
                     const QpAddresses& memory, QpState from, const hnsx_qp_attr& attr,
                     RequestedAttributes& requested) {
  const auto to = static_cast<QpState>(attr.state);
  if (from == QpState::Reset && to == QpState::Init) enter_init(change, caps, qp, memory);
  if (from == QpState::Init && to == QpState::Rtr) enter_rtr(change, caps, qp, memory);
  if (from == QpState::Rtr && to == QpState::Rts) enter_rts(change, qp, memory);
  if (to == QpState::Reset) requested = {};
  // The QP may have entered SQE meanwhile, and must not leave it unasked.
  if (!qp.send_states || to != QpState::Rts || from != to || names(attr, HNSX_QP_STATE))
    hr_reg_write(change, hw::QPC_QP_ST, to);
  // With an SRQ, no receive credits can be promised to a single peer.
  hr_reg_write(change, hw::QPC_INV_CREDIT, qp.srqn || qp.service == hw::Service::Xrc);

  if (names(attr, HNSX_QP_AV)) set_path(change, caps, qp, attr.path, attr.dest_qpn);
  if (names(attr, HNSX_QP_DEST_QPN)) hr_reg_write(change, hw::QPC_DQPN, attr.dest_qpn);
  if (names(attr, HNSX_QP_PATH_MTU)) set_mtu(change, caps, qp, static_cast<hw::Mtu>(attr.path_mtu));
  set_requester(change, caps, attr, requested);
  set_responder(change, caps, attr, requested);
}

void describe_buffer(Change& change, const QpAddresses& memory, u32 parts) {
  set_table(change, memory);
  if (parts & HNSX_DCA_SEND) set_send_pages(change, memory);
  if (parts & HNSX_DCA_RECEIVE) hr_reg_write(change, hw::QPC_RQ_CUR_BLK_ADDR, memory.rq.first_page);
}

// A retry goes back to QPC_RETRY_MSG_MSN. In the error state there is none, only the flush.
bool is_finished_with(const hw::Qpc& qpc, const Caps& caps, u32 parts, ProducerIndices posted) {
  const bool failed = hr_reg_read(qpc, hw::QPC_QP_ST) == QpState::Error;
  if (!caps.has(hw::Extension::DcaParts)) {
    // Silicon may read its RQ whenever a message comes.
    const u32 unfinished = posted.send - hr_reg_read(qpc, hw::QPC_RETRY_MSG_MSN);
    return failed ||
           (parts == HNSX_DCA_SEND && unfinished % (1U << hr_reg_read(qpc, hw::QPC_SQ_SHIFT)) == 0);
  }

  const auto reached = [&qpc](auto field, u32 index) {
    return hr_reg_read(qpc, field) == (index & hw::kProducerIndexMask);
  };
  const bool sent = reached(hw::QPC_SQ_PRODUCER_IDX, posted.send) &&
                    (failed ? reached(hw::QPC_SQ_CONSUMER_IDX, posted.send)
                            : reached(hw::QPC_RETRY_MSG_MSN, posted.send));
  const bool received = reached(hw::QPC_RQ_CONSUMER_IDX, posted.receive);
  return (sent || !(parts & HNSX_DCA_SEND)) && (received || !(parts & HNSX_DCA_RECEIVE));
}

hnsx_qp_attr attributes_in(const hw::Qpc& qpc, const Caps& caps,
                           const RequestedAttributes& requested) {
  hnsx_qp_attr attr{};
  const QpState state = hr_reg_read(qpc, hw::QPC_QP_ST);
  attr.sq_draining = state == QpState::SqDraining;
  attr.state = static_cast<u8>(attr.sq_draining ? QpState::Sqd : state);
  if (hr_reg_read(qpc, hw::QPC_TST) == hw::Service::Ud)
    attr.qkey = hr_reg_read(qpc, hw::QPC_QKEY_XRCD);
  attr.rq_psn = hr_reg_read(qpc, hw::QPC_RX_REQ_EPSN);
  attr.sq_psn = hr_reg_read(qpc, hw::QPC_SQ_CUR_PSN);
  attr.dest_qpn = hr_reg_read(qpc, hw::QPC_DQPN);
  attr.path_mtu = static_cast<u32>(hr_reg_read(qpc, hw::QPC_MTU));
  attr.path = path_in(qpc);
  attr.timeout = hr_reg_read(qpc, hw::QPC_AT);
  if (caps.hip08 && attr.timeout != 0) attr.timeout -= hw::kHip08TimeoutOffset;
  attr.retry_cnt = hr_reg_read(qpc, hw::QPC_RETRY_NUM_INIT);
  attr.rnr_retry = hr_reg_read(qpc, hw::QPC_RNR_NUM_INIT);
  attr.min_rnr_timer = hr_reg_read(qpc, hw::QPC_MIN_RNR_TIME);
  attr.max_rd_atomic = requested.max_rd_atomic;
  attr.max_dest_rd_atomic = requested.max_dest_rd_atomic;
  attr.access = requested.access;
  return attr;
}

}  // namespace hnsx::driver
