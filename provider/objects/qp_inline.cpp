// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Short SENDs that a card leaves in their CQE or their receive WQE, which saves it a DMA.
#include "common/chain.hpp"
#include "objects/qp.hpp"

namespace hnsx::provider {

std::span<hw::Sge> Qp::receive_list(u32 slot) const {
  const hw::QpLayout& layout = shape_.layout;
  return {&receive_lists_[size_t{slot & (layout.rq_depth - 1)} * layout.rq_sges], layout.rq_sges};
}

// For the receive that has just been posted.
void Qp::keep_receive_list(const ibv_recv_wr& request) {
  rings_.receive_lock.assert_held();
  const queue::ReceiveFormat format{shape_.layout.rq_sges, context_.limits().terminated_receives};
  format.write(receive_list(rings_.receive.head() - 1).data(), segments_of(request));
}

bool Qp::scatter_inline(const hw::Cqe& cqe, const hw::CqeData& in_cqe) {
  const u32 slot = hr_reg_read(cqe, hw::CQE_WQE_IDX);
  const u32 length = hr_reg_read(cqe, hw::CQE_BYTE_CNT);
  std::span<const u8> room = in_cqe;
  if (hr_reg_read(cqe, hw::CQE_CQE_INLINE) == 0) {
    if (srq) return false;
    const std::span wqe = rings_.receive.wqe_in(slot);
    room = {reinterpret_cast<const u8*>(wqe.data()), wqe.size_bytes()};
  }
  if (length > room.size()) return false;
  if (srq) return static_cast<Srq*>(srq)->scatter(slot, room.first(length));
  return context_.regions()->scatter(room.first(length), receive_list(slot), pd->handle);
}

}  // namespace hnsx::provider
