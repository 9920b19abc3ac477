// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Where a datagram goes.
#pragma once

#include "hw/wqe.hpp"

namespace hnsx::queue {

struct AddressVector {
  Gid dgid;
  Mac dmac;
  u16 udp_source_port;
  u32 flow_label;
  u8 sgid_index;
  u8 hop_limit;
  u8 traffic_class;  // as verbs has it: DSCP, then two bits of ECN
  u8 service_level;
};

// Folds the 20-bit label into the ports from 0xc000 up, so that routers keep a flow on one path.
constexpr u16 udp_source_port_for(u32 flow_label) {
  return 0xc000 | ((flow_label ^ (flow_label >> 14 & 0x3f)) & 0x3fff);
}

// A request's Q_Key with the high bit set stands for the QP's own. Silicon does not substitute it.
constexpr u32 effective_qkey(u32 requested, u32 own) { return requested >> 31 ? own : requested; }

// `qkey` is the effective one.
inline void set_destination(hw::SendWqe& wqe, const AddressVector& av, u32 qpn, u32 qkey) {
  hr_reg_write(wqe, hw::UD_WQE_UDPSPN, av.udp_source_port);
  hr_reg_write(wqe, hw::UD_WQE_QKEY, qkey);
  hr_reg_write(wqe, hw::UD_WQE_DQPN, qpn);
  hr_reg_write(wqe, hw::UD_WQE_HOPLIMIT, av.hop_limit);
  hr_reg_write(wqe, hw::UD_WQE_TCLASS, av.traffic_class >> kEcnBits);
  hr_reg_write(wqe, hw::UD_WQE_FLOW_LABEL, av.flow_label);
  hr_reg_write(wqe, hw::UD_WQE_SL, av.service_level);
  hr_reg_write(wqe, hw::UD_WQE_DMAC, av.dmac);
  hr_reg_write(wqe, hw::UD_WQE_SGID_IDX, av.sgid_index);
  hr_reg_write(wqe, hw::UD_WQE_DGID, av.dgid);
}

}  // namespace hnsx::queue
