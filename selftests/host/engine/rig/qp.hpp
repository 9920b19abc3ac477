// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A queue pair with two CQs of its own.
#pragma once

#include "hw/change.hpp"
#include "queue/completion.hpp"
#include "queue/receive_ring.hpp"
#include "queue/send_ring.hpp"
#include "queue/send_wqe.hpp"
#include "rig/cq.hpp"

namespace hnsx::test {

using QpChange = hw::Change<hw::Qpc>;
using Sges = std::vector<UserSge>;

struct Completion {
  hw::CqeStatus status() const { return hr_reg_read(cqe, hw::CQE_STATUS); }
  hw::Reason reason() const { return hr_reg_read(cqe, hw::CQE_REASON); }
  u32 bytes() const { return hr_reg_read(cqe, hw::CQE_BYTE_CNT); }
  u32 immediate_or_key() const { return hr_reg_read(cqe, hw::CQE_RKEY_IMMTDATA); }

  u64 wr_id;  // each queue counts its requests from 0
  hw::Cqe cqe;
};

class Qp : os::NonMovable {
 public:
  static constexpr u32 kDepth = 64;
  static constexpr u32 kMaxSges = 8;
  static constexpr u32 kMaxInline = 128;
  static constexpr u32 kQkey = 0x11111111;
  static constexpr hw::QpLayout kLayout{kDepth, kDepth* kMaxSges, kDepth, kMaxSges};

  // In INIT, as a user's QP in PD 0, with every remote right and endless RNR retries.
  explicit Qp(Device& owner, const Tweak<QpChange>& tweak = {}, u32 cq_depth = 2 * kDepth);
  ~Qp() { move_to(hw::QpState::Reset); }

  // Goes through RTR to RTS. Both directions start at `psn`.
  void connect(const Gid& address, u32 peer_qpn, u32 psn = 0);
  bool modify(const QpChange& change);
  bool move_to(hw::QpState state, QpChange change = {});
  hw::Qpc query() const { return device.query<hw::Qpc>(hw::MailboxOp::QueryQpc, qpn); }
  hw::QpState state() const { return hr_reg_read(query(), hw::QPC_QP_ST); }

  // Writes a WQE, and gives the doorbell word that would announce it.
  u64 stage(hw::SendWqe wqe, const Sges& sges);
  void post(const hw::SendWqe& wqe, const Sges& sges) { device.ring(stage(wqe, sges)); }
  void post_inline(hw::SendWqe wqe, const Bytes& payload);
  void post_wide_atomic(hw::SendWqe wqe, const UserSge& result, const Bytes& swap_add,
                        const Bytes& compare = {});
  void post_as_is(const hw::SendWqe& wqe);
  void post_receive(const Sges& sges);

  std::optional<Completion> poll_send();
  std::optional<Completion> poll_receive();

  Device& device;
  Cq send_cq;
  Cq receive_cq;
  const u32 qpn;
  Pages buffer{kLayout.bytes()};
  u32 receive_record = 0;

 private:
  QpChange initial_context(const Tweak<QpChange>& tweak) const;
  u64 doorbell_after(queue::Posted posted);

  const QpChange context_;
  std::array<u64, kDepth> send_ids_{};
  std::array<u64, kDepth> receive_ids_{};
  queue::SendRing<Pages::View> sq_;
  queue::ReceiveRing<Pages::View> rq_{buffer.view(), kLayout, false, receive_ids_.data()};
  u64 sends_ = 0;
  u64 receives_ = 0;
};

}  // namespace hnsx::test
