// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "queues/qp_shape.hpp"

#include "common/error.hpp"
#include "queue/receive_wqe.hpp"

namespace hnsx::provider {
namespace {

hw::Service service_for(ibv_qp_type type) {
  if (type == IBV_QPT_RC) return hw::Service::Rc;
  if (type == IBV_QPT_UC) return hw::Service::Uc;
  if (type == IBV_QPT_UD) return hw::Service::Ud;
  if (type == IBV_QPT_XRC_SEND) return hw::Service::Xrc;
  fail(EOPNOTSUPP);
}

void size_send_queue(QpShape& shape, ibv_qp_cap wanted, const Limits& limits) {
  if (limits.trims_inline)
    wanted.max_inline_data = std::min(wanted.max_inline_data, limits.max_inline);
  if (wanted.max_send_wr > limits.max_qp_wr || wanted.max_send_sge > limits.max_sge ||
      wanted.max_inline_data > limits.max_inline)
    fail(EINVAL);

  const u32 slots =
      hw::extended_sges_for(shape.service, wanted.max_send_sge, wanted.max_inline_data);
  shape.layout.sq_depth = hw::queue_depth_for(wanted.max_send_wr);
  shape.layout.sge_depth = hw::extended_ring_depth(shape.layout.sq_depth, slots);

  const bool connected = is_connected(shape.service);
  const u32 sges = slots + (connected ? hw::kRcSgesInWqe : 0);
  const u32 bytes = std::max<u32>(slots * sizeof(hw::Sge), connected ? hw::kRcInlineInWqe : 0);
  shape.granted.max_send_wr = shape.layout.sq_depth;
  shape.granted.max_send_sge = std::min(sges, limits.max_sge);
  shape.granted.max_inline_data = std::min(bytes, limits.max_inline);
}

void size_receive_queue(QpShape& shape, const ibv_qp_cap& wanted, const Limits& limits) {
  if (wanted.max_recv_wr > limits.max_qp_wr || wanted.max_recv_sge > limits.max_sge) fail(EINVAL);
  if (wanted.max_recv_wr == 0) return;

  const auto format =
      queue::ReceiveFormat::holding(wanted.max_recv_sge, limits.terminated_receives);
  shape.layout.rq_depth = hw::queue_depth_for(wanted.max_recv_wr);
  shape.layout.rq_sges = format.sges;
  shape.granted.max_recv_wr = shape.layout.rq_depth;
  shape.granted.max_recv_sge = format.max_sge();
}

}  // namespace

QpShape::QpShape(const ibv_qp_init_attr& wanted, const Limits& limits)
    : service(service_for(wanted.qp_type)) {
  size_send_queue(*this, wanted.cap, limits);
  if (!wanted.srq && service != hw::Service::Xrc) size_receive_queue(*this, wanted.cap, limits);
}

}  // namespace hnsx::provider
