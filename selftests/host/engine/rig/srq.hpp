// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include "hw/srqc.hpp"
#include "queue/doorbell.hpp"
#include "queue/shared_receive_ring.hpp"
#include "rig/mr.hpp"

namespace hnsx::test {

class Srq : os::NonMovable {
 public:
  static constexpr u32 kDepth = 64;

  Srq(Device& device, u32 limit, const Tweak<hw::Srqc>& tweak = {})
      : srqn(device.new_object(hw::MailboxOp::WriteSrqcBt0)), device_(device) {
    using namespace hw;
    Srqc srqc{};
    hr_reg_write(srqc, SRQC_SRQ_ST, SrqState::Valid);
    hr_reg_write(srqc, SRQC_SHIFT, log2_ceil(kDepth));
    hr_reg_write(srqc, SRQC_LIMIT_WL, limit);
    hr_reg_write(srqc, SRQC_WQE_HOP_NUM, 1);
    hr_reg_write(srqc, SRQC_WQE_BT_BA, wqes_.table());
    hr_reg_write(srqc, SRQC_IDX_HOP_NUM, 1);
    hr_reg_write(srqc, SRQC_IDX_BT_BA, indices.table());
    if (tweak) tweak(srqc);
    sim::require(device.mailbox(MailboxOp::CreateSrqc, srqn, &srqc), "an SRQ can be made");
  }
  ~Srq() { device_.mailbox(hw::MailboxOp::DestroySrqc, srqn); }

  void post(const UserSge& sge) {
    sim::require(ring_.post(0, std::span(&sge, 1)) == queue::Posted::Ok, "the SRQ has room");
    device_.ring(queue::srq_doorbell(srqn, ring_.producer_index()));
  }

  const u32 srqn;
  Pages indices{kDepth * sizeof(u32)};

 private:
  Device& device_;
  Pages wqes_{kDepth * sizeof(hw::Sge)};
  std::array<u64, kDepth> wr_ids_{};
  queue::SharedReceiveRing<Pages::View> ring_{wqes_.view(), indices.view(), kDepth,
                                              queue::ReceiveFormat::holding(1, false),
                                              wr_ids_.data()};
};

}  // namespace hnsx::test
