// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What an administrator can see of a QP.
#include "driver/objects/qp.hpp"
#include "hw/reason_text.hpp"

namespace hnsx::driver {

using hw::QpState;

Result<hnsx_qp_status> Qp::read_status() {
  constexpr const char* kHeldParts[] = {"detached", "send_attached", "receive_attached",
                                        "attached"};
  const os::MutexGuard guard(lock_);
  hnsx_qp_status status{.dca = "off"};
  if (dca_)
    status.dca = kHeldParts[dca_->held() == *existing_parts(HNSX_DCA_WHOLE) ? u32{HNSX_DCA_WHOLE}
                                                                            : dca_->held()];
  if (state_ == QpState::Reset) return status;

  hw::Qpc qpc{};
  RETURN_IF_FAILED(device_.read_context(HNSX_QPC, number(), &qpc).error());
  status.stash = hr_reg_read(qpc, hw::QPCEX_STASH);
  if (const Gid peer = hr_reg_read(qpc, hw::QPC_DGID);
      hw::is_connected(service()) && peer != Gid{}) {
    std::ranges::copy(peer, status.peer);
    status.path_mtu = hw::bytes_of(hr_reg_read(qpc, hw::QPC_MTU));
  }
  if (!device_.caps().has(hw::Extension::Reasons)) return status;

  status.last_error = name_of(hr_reg_read(qpc, hw::QPCEX_LAST_ERROR));
  if (const hw::Reason reason = hr_reg_read(qpc, hw::QPCEX_HELD_UP_BY); reason != hw::Reason::None)
    status.held_up_by = name_of(reason);
  if (status.path_mtu != 0) status.window = hr_reg_read(qpc, hw::QPCEX_WINDOW);
  status.round_trip_us = hr_reg_read(qpc, hw::QPCEX_ROUND_TRIP);
  status.in_flight = hr_reg_read(qpc, hw::QPCEX_IN_FLIGHT);
  status.retransmissions = hr_reg_read(qpc, hw::QPCEX_RETRANSMISSIONS);
  return status;
}

Errno Qp::count_in(u32 set) {
  const os::MutexGuard guard(lock_);
  if (state_ != QpState::Reset) {
    hw::Change<hw::Qpc> change;
    hr_reg_write(change, hw::QPCEX_COUNTER_SET, set);
    RETURN_IF_FAILED(device_.mailbox.modify({hw::MailboxOp::ModifyQpc, number()}, change));
  }
  description_.counter_set = set;
  return Errno::Ok;
}

}  // namespace hnsx::driver
