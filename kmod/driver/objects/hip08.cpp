// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/objects/hip08.hpp"

#include "driver/common/poll.hpp"

namespace hnsx::driver {
namespace {

using hw::QpState;

constexpr u32 kQueueDepth = 128;
constexpr u32 kSges = 2;
constexpr u32 kPsn = 0x808;
constexpr u8 kAckTimeout = 18;
constexpr u8 kRetries = 7;
constexpr u32 kPollIntervalUs = 10;
constexpr u32 kFenceTimeoutMs = 4500;
constexpr u32 kClearTimeoutMs = 120;

}  // namespace

Errno PipelineFence::start() {
  RETURN_IF_FAILED(pd_.create());
  hnsx_cq_init cq{.entries = kQueueDepth};
  RETURN_IF_FAILED(cq_.create(cq, nullptr));
  RETURN_IF_FAILED(qps_.reserve(kServiceLevels));
  for (u32 level = 0; level < std::min(kServiceLevels, device_.caps().service_levels); level++)
    RETURN_IF_FAILED(add_qp());
  u8 service_level = 0;
  for (Qp& qp : qps_) RETURN_IF_FAILED(connect_to_itself(qp, service_level++));
  return Errno::Ok;
}

Errno PipelineFence::add_qp() {
  hnsx_qp_init init{.type = HNSX_QPT_RC,
                    .pd = &pd_,
                    .send_cq = &cq_,
                    .recv_cq = &cq_,
                    .sizes = {kQueueDepth, kQueueDepth, kSges, kSges},
                    .signal_all = true};
  return qps_.emplace_back(init).create(init, nullptr);
}

Errno PipelineFence::connect_to_itself(Qp& qp, u8 service_level) {
  hnsx_qp_attr attr{.access = HNSX_ACCESS_REMOTE_WRITE,
                    .rq_psn = kPsn,
                    .sq_psn = kPsn,
                    .dest_qpn = qp.number(),
                    .path_mtu = static_cast<u32>(hw::Mtu::B256),
                    .path = {.service_level = service_level, .loopback = true},
                    .timeout = kAckTimeout,
                    .retry_cnt = kRetries};
  const auto move = [&](QpState to, u32 mask) {
    attr.state = static_cast<u8>(to);
    attr.mask = mask;
    return qp.modify(qp.state(), attr);
  };
  RETURN_IF_FAILED(move(QpState::Init, HNSX_QP_ACCESS_FLAGS));
  RETURN_IF_FAILED(move(QpState::Rtr, HNSX_QP_AV | HNSX_QP_PATH_MTU | HNSX_QP_DEST_QPN |
                                          HNSX_QP_RQ_PSN | HNSX_QP_MAX_DEST_RD_ATOMIC |
                                          HNSX_QP_MIN_RNR_TIMER));
  return move(QpState::Rts,
              HNSX_QP_SQ_PSN | HNSX_QP_TIMEOUT | HNSX_QP_RETRY_CNT | HNSX_QP_RNR_RETRY);
}

// A paused priority is enough to hold a WRITE up, and a reset would take Ethernet down too.
void PipelineFence::pass() {
  const os::MutexGuard guard(lock_);
  if (failed(send_writes()) && device_.bus.is_running())
    hnsx_log_error(device_.bus.log(), "the fence after a deregistration failed");
}

Errno PipelineFence::send_writes() {
  // Late ones, from a fence that was given up on, need to make room.
  for (hnsx_wc wc; open_ > 0 && cq_.poll({&wc, 1}) > 0;) open_--;
  if (open_ + qps_.size() > kQueueDepth) return Errno::Busy;
  for (Qp& qp : qps_) {
    Single write(hnsx_send_request{.opcode = HNSX_WR_RDMA_WRITE});
    RETURN_IF_FAILED(qp.post_send(write.requests()));
    open_++;
  }
  bool broken = false;
  const auto all_back = [&]() -> Result<bool> {
    for (hnsx_wc wc; cq_.poll({&wc, 1}) > 0; open_--) broken |= wc.status != 0;
    if (broken) return Errno::Io;
    return device_.bus.is_running() ? Result(open_ == 0) : Errno::NoDevice;
  };
  return poll_until(all_back, kPollIntervalUs, kFenceTimeoutMs);
}

Errno CongestionState::clear(u32 qpn) {
  const os::MutexGuard guard(lock_);
  RETURN_IF_FAILED(commands_.write(hw::Command::ResetScccCleared, hw::CommandBody{}));
  hw::ScccClear request{};
  hr_reg_write(request, hw::SCCC_CLR_QPN, qpn);
  RETURN_IF_FAILED(commands_.write(hw::Command::ClearSccc, request));
  const auto cleared = [this]() -> Result<bool> {
    hw::ScccCleared answer{};
    RETURN_IF_FAILED(commands_.read(hw::Command::QueryScccCleared, answer));
    return hr_reg_read(answer, hw::SCCC_CLR_DONE) != 0;
  };
  return poll_until(cleared, kPollIntervalUs, kClearTimeoutMs);
}

}  // namespace hnsx::driver
