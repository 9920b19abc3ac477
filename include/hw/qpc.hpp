// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The queue pair context. Page-size fields hold log2(bytes) - 12; *_SHIFT fields, log2(entries).
#pragma once

#include "hw/field.hpp"
#include "hw/reason.hpp"

namespace hnsx::hw {

// hip08 has only the first half; the QPCEX fields lie in the second.
struct Qpc : Words<512> {};
inline constexpr u32 kQpcBaseSize = 256;

enum class Service : u8 { Rc = 0, Uc = 1, Ud = 3, Xrc = 5 };

// These share one format of send WQE.
constexpr bool is_connected(Service service) { return service != Service::Ud; }
constexpr bool is_reliable(Service service) {
  return service == Service::Rc || service == Service::Xrc;
}

inline constexpr u32 kGsiQpn = 1;

enum class QpState : u8 { Reset, Init, Rtr, Rts, Sqd, Sqe, Error, SqDraining };
enum class Mtu : u8 { B256 = 1, B512, B1024, B2048, B4096 };

constexpr u32 bytes_of(Mtu mtu) { return 128U << static_cast<u32>(mtu); }

inline constexpr u32 kNoVlan = 0xfff;
// In QPC_RQWS and QPC_RQ_SHIFT. Only in the first can it mean nothing else.
inline constexpr u32 kNoReceiveQueue = 0xf;

// Each algorithm has a run of templates in QPC_CONG_ALGO_TMPL_ID, one for each port.
enum class Congestion : u8 { Dcqcn, Ldcp, Hc3, Dip };
inline constexpr u32 kCongestionAlgorithms = 4;
inline constexpr u32 kTemplatesPerAlgorithm = 64;

inline constexpr Field<Qpc, 2, 0, Service> QPC_TST{};
inline constexpr Field<Qpc, 7, 3> QPC_SGE_SHIFT{};  // 0: no extended SGE ring
inline constexpr Address<Qpc, 92, 32> QPC_WQE_SGE_BA{};
inline constexpr Field<Qpc, 94, 93> QPC_SQ_HOP_NUM{};
inline constexpr Field<Qpc, 99, 96> QPC_WQE_SGE_BA_PG_SZ{};
inline constexpr Field<Qpc, 103, 100> QPC_WQE_SGE_BUF_PG_SZ{};
inline constexpr Field<Qpc, 127, 104> QPC_PD{};
inline constexpr Field<Qpc, 129, 128> QPC_RQ_HOP_NUM{};
inline constexpr Field<Qpc, 131, 130> QPC_SGE_HOP_NUM{};
inline constexpr Field<Qpc, 135, 132> QPC_RQWS{};  // log2(SGEs in a receive WQE)
inline constexpr Field<Qpc, 139, 136> QPC_SQ_SHIFT{};
inline constexpr Field<Qpc, 143, 140> QPC_RQ_SHIFT{};
inline constexpr Field<Qpc, 159, 144> QPC_GMV_IDX{};
inline constexpr Field<Qpc, 167, 160> QPC_HOPLIMIT{};
inline constexpr Field<Qpc, 175, 168> QPC_TC{};  // DSCP: the traffic class less its ECN bits
inline constexpr Field<Qpc, 187, 176> QPC_VLAN_ID{};
inline constexpr Field<Qpc, 191, 188, Mtu> QPC_MTU{};
inline constexpr Field<Qpc, 211, 192> QPC_FL{};
inline constexpr Field<Qpc, 215, 212> QPC_SL{};
inline constexpr Bit<Qpc, 218> QPC_LBI{};
inline constexpr Field<Qpc, 223, 219> QPC_AT{};  // ACK timeout: 4.096 us << AT; 0 waits for ever
inline constexpr Octets<Qpc, 351, 224, Gid> QPC_DGID{};
inline constexpr Octets<Qpc, 399, 352, Mac> QPC_DMAC{};
inline constexpr Field<Qpc, 415, 400> QPC_UDPSPN{};
inline constexpr Field<Qpc, 439, 416> QPC_DQPN{};
inline constexpr Field<Qpc, 447, 444> QPC_LP_PKTN_INI{};
inline constexpr Field<Qpc, 455, 448> QPC_CONG_ALGO_TMPL_ID{};
inline constexpr Field<Qpc, 479, 477, QpState> QPC_QP_ST{};
inline constexpr Field<Qpc, 511, 480> QPC_QKEY_XRCD{};
inline constexpr Bit<Qpc, 512> QPC_RQ_RECORD_EN{};
inline constexpr Address<Qpc, 575, 513> QPC_RQ_DB_RECORD_ADDR{};
inline constexpr Field<Qpc, 599, 576> QPC_SRQN{};
inline constexpr Bit<Qpc, 600> QPC_SRQ_EN{};
inline constexpr Bit<Qpc, 601> QPC_RRE{};
inline constexpr Bit<Qpc, 602> QPC_RWE{};
inline constexpr Bit<Qpc, 603> QPC_ATE{};
inline constexpr Bit<Qpc, 604> QPC_RQIE{};        // a SEND that fits may replace its receive WQE
inline constexpr Bit<Qpc, 605> QPC_EXT_ATE{};     // wide atomics too
inline constexpr Bit<Qpc, 606> QPC_RQ_VLAN_EN{};  // hip08
inline constexpr Field<Qpc, 631, 608> QPC_RX_CQN{};
inline constexpr Bit<Qpc, 632> QPC_XRC_QP_TYPE{};  // set: the target
inline constexpr Bit<Qpc, 633> QPC_CQEIE{};        // a SEND that fits may come in its CQE
inline constexpr Bit<Qpc, 634> QPC_CQEIS{};
inline constexpr Field<Qpc, 639, 635> QPC_MIN_RNR_TIME{};
inline constexpr Field<Qpc, 655, 640> QPC_RQ_PRODUCER_IDX{};
inline constexpr Field<Qpc, 671, 656> QPC_RQ_CONSUMER_IDX{};
inline constexpr Address<Qpc, 723, 672> QPC_RQ_CUR_BLK_ADDR{};
inline constexpr Field<Qpc, 759, 736> QPC_RX_REQ_MSN{};
inline constexpr Address<Qpc, 819, 768> QPC_RQ_NXT_BLK_ADDR{};  // hip08
inline constexpr Bit<Qpc, 832> QPC_INV_CREDIT{};
inline constexpr Bit<Qpc, 835> QPC_RX_REQ_PSN_ERR{};
inline constexpr Field<Qpc, 838, 836> QPC_RX_REQ_LAST_OPTYPE{};
inline constexpr Field<Qpc, 863, 840> QPC_RX_REQ_EPSN{};
inline constexpr Field<Qpc, 895, 864> QPC_RQ_RNR_TIMER{};
inline constexpr Field<Qpc, 1031, 1024> QPC_TRRL_HEAD_MAX{};
inline constexpr Field<Qpc, 1039, 1032> QPC_TRRL_TAIL_MAX{};
inline constexpr Address<Qpc, 1099, 1040> QPC_TRRL_BA{};
inline constexpr Field<Qpc, 1102, 1100> QPC_RR_MAX{};  // log2(READs and atomics accepted at once)
inline constexpr Field<Qpc, 1207, 1184> QPC_RAQ_PSN{};
inline constexpr Field<Qpc, 1263, 1248> QPC_SQ_PRODUCER_IDX{};
inline constexpr Field<Qpc, 1279, 1264> QPC_SQ_CONSUMER_IDX{};
inline constexpr Address<Qpc, 1331, 1280> QPC_SQ_CUR_BLK_ADDR{};
inline constexpr Field<Qpc, 1335, 1334> QPC_LP_SGEN_INI{};
inline constexpr Bit<Qpc, 1336> QPC_SQ_VLAN_EN{};  // hip08
inline constexpr Field<Qpc, 1349, 1344>
    QPC_ACK_REQ_FREQ{};                     // log2(packets between requests for an ACK)
inline constexpr Bit<Qpc, 1351> QPC_FRE{};  // fast registration and the DMA key
inline constexpr Field<Qpc, 1375, 1352> QPC_SQ_CUR_PSN{};
inline constexpr Address<Qpc, 1459, 1408> QPC_SQ_CUR_SGE_BLK_ADDR{};
// hip09 gave the bits of QPC_V2_IRRL_HEAD to its modes.
inline constexpr Field<Qpc, 1543, 1536> QPC_V2_IRRL_HEAD{};
inline constexpr Bit<Qpc, 1536> QPC_OWNER_MODE{};  // a WQE may be read before its doorbell
inline constexpr Bit<Qpc, 1542> QPC_DCA_MODE{};    // the buffer may move, and WQEs carry the QPN
inline constexpr Field<Qpc, 1567, 1544> QPC_SQ_MAX_PSN{};
inline constexpr Address<Qpc, 1657, 1600> QPC_IRRL_BA{};
inline constexpr Bit<Qpc, 1660> QPC_RMT_E2E{};
inline constexpr Field<Qpc, 1663, 1661> QPC_SR_MAX{};  // log2(READs and atomics sent at once)
inline constexpr Field<Qpc, 1690, 1688> QPC_RETRY_NUM_INIT{};
inline constexpr Field<Qpc, 1692, 1691> QPC_CHECK_FLG{};
inline constexpr Field<Qpc, 1695, 1693> QPC_RETRY_CNT{};
inline constexpr Field<Qpc, 1743, 1728> QPC_RETRY_MSG_MSN{};
inline constexpr Field<Qpc, 1767, 1744> QPC_RETRY_MSG_PSN{};
inline constexpr Field<Qpc, 1791, 1768> QPC_RETRY_MSG_FPKT_PSN{};
inline constexpr Address<Qpc, 1843, 1792> QPC_RX_SQ_CUR_BLK_ADDR{};
inline constexpr Field<Qpc, 1851, 1844> QPC_IRRL_SGE_IDX{};
inline constexpr Field<Qpc, 1895, 1888> QPC_IRRL_TAIL_REAL{};
inline constexpr Field<Qpc, 1919, 1904> QPC_RX_ACK_MSN{};
inline constexpr Field<Qpc, 1943, 1920> QPC_RX_ACK_EPSN{};
inline constexpr Field<Qpc, 1946, 1944> QPC_RNR_NUM_INIT{};
inline constexpr Field<Qpc, 1949, 1947> QPC_RNR_CNT{};
inline constexpr Field<Qpc, 1975, 1952> QPC_IRRL_PSN{};
inline constexpr Field<Qpc, 1978, 1977> QPC_ACK_LAST_OPTYPE{};
inline constexpr Bit<Qpc, 1979> QPC_IRRL_PSN_VLD{};
inline constexpr Bit<Qpc, 1980> QPC_RNR_RETRY_FLAG{};
inline constexpr Field<Qpc, 2007, 1984> QPC_TX_CQN{};
inline constexpr Bit<Qpc, 2008> QPC_SIG_TYPE{};  // set: only signalled WQEs complete; clear: all do

template <unsigned N>
using QpcExtensionBit = Bit<Qpc, 8 * kQpcBaseSize + N>;

inline constexpr QpcExtensionBit<0> QPCEX_CONG_ALG_SEL{};
inline constexpr QpcExtensionBit<1> QPCEX_CONG_ALG_SUB_SEL{};
inline constexpr QpcExtensionBit<2> QPCEX_DIP_CTX_IDX_VLD{};
// DIP keeps one state for all the QPs to a peer, in the SCCC entry with this number.
inline constexpr Field<Qpc, 2070, 2051> QPCEX_DIP_CTX_IDX{};
inline constexpr QpcExtensionBit<23> QPCEX_SQ_RQ_NOT_FORBID_EN{};
inline constexpr QpcExtensionBit<82> QPCEX_STASH{};
// With QPCEX_STATUS_EN, a query gives these. The first two are shared by the QPs to one peer.
inline constexpr Field<Qpc, 3807, 3776> QPCEX_ROUND_TRIP{};  // smoothed, in microseconds
inline constexpr Field<Qpc, 3839, 3808> QPCEX_WINDOW{};      // in bytes
inline constexpr Field<Qpc, 3871, 3840> QPCEX_IN_FLIGHT{};   // likewise
inline constexpr Field<Qpc, 3903, 3872> QPCEX_RETRANSMISSIONS{};
inline constexpr Field<Qpc, 3911, 3904, Reason> QPCEX_LAST_ERROR{};
inline constexpr Field<Qpc, 3919, 3912, Reason> QPCEX_HELD_UP_BY{};  // while it has not failed
inline constexpr Bit<Qpc, 3920> QPCEX_STATUS_EN{};
inline constexpr Field<Qpc, 3951, 3936> QPCEX_COUNTER_SET{};
// With Extension::HostNetwork: unless 0, the QP may use only the addresses of this namespace.
inline constexpr Field<Qpc, 4031, 3968> QPCEX_NETNS{};
// The QP has the SQD state, and if it is unreliable, SQE. Only a change that selects QPC_QP_ST, and
// to RTS, leads out of SQE.
inline constexpr Bit<Qpc, 4086> QPCEX_SEND_STATES{};
inline constexpr Bit<Qpc, 4087> QPCEX_FLUSH_EN{};
// With Extension::ExactReadDepth: unless 0, it stands in for 2^QPC_SR_MAX.
inline constexpr Field<Qpc, 4095, 4088> QPCEX_SR_DEPTH{};

}  // namespace hnsx::hw
