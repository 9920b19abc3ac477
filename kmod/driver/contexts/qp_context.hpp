// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Pure functions that convert between a QP's attributes and its context.
#pragma once

#include "driver/contexts/contexts.hpp"
#include "hw/change.hpp"
#include "hw/qp_layout.hpp"

namespace hnsx::driver {

// What is settled when a QP is created.
struct QpDescription {
  u32 qpn;
  hw::Service service;
  bool privileged;  // a kernel QP, which may register memory and use the DMA key
  bool signal_all;
  bool send_states;  // it has SQD and SQE
  bool integrity;
  bool dca;
  bool rq_inline;
  bool cqe_inline;
  hw::Congestion congestion;
  u16 counter_set;
  u32 pdn;
  u32 send_cqn;
  u32 recv_cqn;
  std::optional<u32> srqn;
  std::optional<u32> xrcdn;  // of an XRC target
  u32 dip_index;             // once it has a peer
  u64 netns;                 // as in hnsx_qp_init
  hw::QpLayout layout;
};

// Where a QP's memory is at present.
struct QpAddresses {
  u64 rq_record;
  u64 irrl;  // both are 0 for a device that needs neither
  u64 trrl;
  Placement sq, sge, rq;  // under DCA, first_page follows the page of each ring's head
};

// Attributes that cannot be read back from a context. It rounds the READ depths to powers of two,
// and its access bits depend on both `access` and the responder's depth.
struct RequestedAttributes {
  u32 access = 0;  // enum hnsx_access
  u8 max_dest_rd_atomic = 0;
  u8 max_rd_atomic = 0;
};

Errno check_attributes(const Caps& caps, const hnsx_qp_attr& attr);

// Adds what the move from `from` to attr.state needs, and the attributes in attr.mask. Updates
// `requested`. The attributes must have been checked.
void describe_change(hw::Change<hw::Qpc>& change, const Caps& caps, const QpDescription& qp,
                     const QpAddresses& memory, hw::QpState from, const hnsx_qp_attr& attr,
                     RequestedAttributes& requested);

// Tells the device where these parts (enum hnsx_dca_parts) of the buffer are now.
void describe_buffer(hw::Change<hw::Qpc>& change, const QpAddresses& memory, u32 parts);

struct ProducerIndices {
  u32 send;
  u32 receive;
};

// Whether the device will read no more of these parts, having been given work up to `posted`.
// A card cannot tell a full send ring from an empty one, so its user must not ask about that.
bool is_finished_with(const hw::Qpc& qpc, const Caps& caps, u32 parts, ProducerIndices posted);

hnsx_qp_attr attributes_in(const hw::Qpc& qpc, const Caps& caps,
                           const RequestedAttributes& requested);

}  // namespace hnsx::driver
