// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rig/cq.hpp"

#include "queue/doorbell.hpp"

namespace hnsx::test {

using namespace hw;

Cq::Cq(Device& device, u32 depth, const Tweak<Cqc>& tweak)
    : cqn(device.new_object(MailboxOp::WriteCqcBt0)),
      device_(device),
      entries_(depth * sizeof(Cqe)),
      ring_(entries_.view(), depth, sizeof(Cqe)) {
  Cqc cqc{};
  hr_reg_write(cqc, CQC_CQ_ST, CqState::Valid);
  hr_reg_write(cqc, CQC_SHIFT, log2_ceil(depth));
  hr_reg_write(cqc, CQC_CQE_HOP_NUM, 1);
  hr_reg_write(cqc, CQC_CQE_BA, entries_.table());
  hr_reg_enable(cqc, CQC_DB_RECORD_EN);
  hr_reg_write(cqc, CQC_CQE_DB_RECORD_ADDR, dma_of(&record_));
  if (tweak) tweak(cqc);
  sim::require(device.mailbox(MailboxOp::CreateCqc, cqn, &cqc), "a CQ can be made");
}

std::optional<Cqe> Cq::poll() {
  if (empty()) return {};
  const Cqe cqe = *ring_.peek();
  ring_.pop();
  queue::record_consumed(record_, ring_.consumer_index());
  return cqe;
}

void Cq::arm(bool solicited_only) {
  device_.ring(queue::cq_arm_doorbell(cqn, ring_.consumer_index(), ring_.depth(),
                                      queue::kFirstArmSequence, solicited_only));
}

}  // namespace hnsx::test
