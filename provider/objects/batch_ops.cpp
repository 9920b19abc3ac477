// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects/batch_ops.hpp"

#include "objects/qp.hpp"

namespace hnsx::provider {
namespace {

Qp& qp_of(ibv_qp_ex* qp) { return static_cast<Qp&>(qp->qp_base); }

ibv_send_wr& add(ibv_qp_ex* qp, ibv_wr_opcode opcode) { return batch_of(qp).add(*qp, opcode); }

ibv_send_wr& add_rdma(ibv_qp_ex* qp, ibv_wr_opcode opcode, u32 rkey, u64 address) {
  ibv_send_wr& request = add(qp, opcode);
  request.wr.rdma = {address, rkey};
  return request;
}

// In a child of fork() each step does nothing, and complete() reports the error.
template <class Step, class... Args>
void install(void (*&op)(ibv_qp_ex*, Args...), Step) {
  op = [](ibv_qp_ex* qp, Args... args) {
    if (!is_inherited(&qp->qp_base)) [[likely]]
      Step{}(qp, args...);
  };
}

int complete(ibv_qp_ex* qp) {
  if (is_inherited(&qp->qp_base)) return EPERM;
  ibv_send_wr* first = nullptr;
  int error = batch_of(qp).link(first);
  if (!error) error = qp_of(qp).post_all_or_none(first);
  batch_of(qp).end();
  return error;
}

void install_builders(ibv_qp_ex& ops) {
  install(ops.wr_send, [](ibv_qp_ex* qp) { add(qp, IBV_WR_SEND); });
  install(ops.wr_send_imm,
          [](ibv_qp_ex* qp, __be32 data) { add(qp, IBV_WR_SEND_WITH_IMM).imm_data = data; });
  install(ops.wr_send_inv,
          [](ibv_qp_ex* qp, u32 rkey) { add(qp, IBV_WR_SEND_WITH_INV).invalidate_rkey = rkey; });
  install(ops.wr_local_inv,
          [](ibv_qp_ex* qp, u32 rkey) { add(qp, IBV_WR_LOCAL_INV).invalidate_rkey = rkey; });
  install(ops.wr_rdma_read, [](ibv_qp_ex* qp, u32 rkey, u64 address) {
    add_rdma(qp, IBV_WR_RDMA_READ, rkey, address);
  });
  install(ops.wr_rdma_write, [](ibv_qp_ex* qp, u32 rkey, u64 address) {
    add_rdma(qp, IBV_WR_RDMA_WRITE, rkey, address);
  });
  install(ops.wr_rdma_write_imm, [](ibv_qp_ex* qp, u32 rkey, u64 address, __be32 data) {
    add_rdma(qp, IBV_WR_RDMA_WRITE_WITH_IMM, rkey, address).imm_data = data;
  });
  install(ops.wr_atomic_fetch_add, [](ibv_qp_ex* qp, u32 rkey, u64 address, u64 addend) {
    add_atomic(qp, IBV_WR_ATOMIC_FETCH_AND_ADD, rkey, address).wr.atomic.compare_add = addend;
  });
  install(ops.wr_atomic_cmp_swp, [](ibv_qp_ex* qp, u32 rkey, u64 address, u64 compare, u64 swap) {
    auto& atomic = add_atomic(qp, IBV_WR_ATOMIC_CMP_AND_SWP, rkey, address).wr.atomic;
    atomic.compare_add = compare;
    atomic.swap = swap;
  });
  install(ops.wr_bind_mw,
          [](ibv_qp_ex* qp, ibv_mw* window, u32 rkey, const ibv_mw_bind_info* binding) {
            add(qp, IBV_WR_BIND_MW).bind_mw = {window, rkey, *binding};
          });
  void (*atomic_write)(ibv_qp_ex*, u32, u64, const void*) = nullptr;
  install(atomic_write, [](ibv_qp_ex* qp, u32 rkey, u64 address, const void* value) {
    add_rdma(qp, libibverbs::kWrAtomicWrite, rkey, address);
    const ibv_data_buf buffer{const_cast<void*>(value), hw::kPlainAtomicBytes};
    batch_of(qp).set_inline({&buffer, 1});
  });
  qp_of(&ops).set_atomic_write(libibverbs::library().release, atomic_write);
  void (*flush)(ibv_qp_ex*, u32, u64, size_t, u8, u8) = nullptr;
  install(flush,
          [](ibv_qp_ex* qp, u32 rkey, u64 address, size_t length, u8 placement, u8 selectivity) {
            FlushRequest{address, length, rkey, placement, selectivity}.put_in(
                add(qp, libibverbs::kWrFlush));
          });
  qp_of(&ops).set_flush(libibverbs::library().release, flush);
}

void install_setters(ibv_qp_ex& ops) {
  install(ops.wr_set_sge, [](ibv_qp_ex* qp, u32 lkey, u64 address, u32 length) {
    const ibv_sge segment{address, length, lkey};
    batch_of(qp).set_segments({&segment, 1});
  });
  install(ops.wr_set_sge_list, [](ibv_qp_ex* qp, size_t count, const ibv_sge* segments) {
    batch_of(qp).set_segments({segments, count});
  });
  install(ops.wr_set_inline_data, [](ibv_qp_ex* qp, void* data, size_t length) {
    const ibv_data_buf buffer{data, length};
    batch_of(qp).set_inline({&buffer, 1});
  });
  install(ops.wr_set_inline_data_list,
          [](ibv_qp_ex* qp, size_t count, const ibv_data_buf* buffers) {
            batch_of(qp).set_inline({buffers, count});
          });
  install(ops.wr_set_ud_addr, [](ibv_qp_ex* qp, ibv_ah* ah, u32 qpn, u32 qkey) {
    if (qp->qp_base.qp_type != IBV_QPT_UD) batch_of(qp).refuse(EINVAL);
    batch_of(qp).last().wr.ud = {ah, qpn, qkey};
  });
  install(ops.wr_set_xrc_srqn, [](ibv_qp_ex* qp, u32 srqn) {
    if (qp->qp_base.qp_type != IBV_QPT_XRC_SEND) batch_of(qp).refuse(EINVAL);
    batch_of(qp).last().qp_type.xrc.remote_srqn = srqn;
  });
}

}  // namespace

void install_batch_ops(ibv_qp_ex& ops) {
  install(ops.wr_start, [](ibv_qp_ex* qp) { batch_of(qp).start(); });
  ops.wr_complete = complete;
  install(ops.wr_abort, [](ibv_qp_ex* qp) { batch_of(qp).end(); });
  install_builders(ops);
  install_setters(ops);
}

Batch& batch_of(ibv_qp_ex* qp) { return qp_of(qp).batch(); }

ibv_send_wr& add_atomic(ibv_qp_ex* qp, ibv_wr_opcode opcode, u32 rkey, u64 address) {
  ibv_send_wr& request = add(qp, opcode);
  request.wr.atomic.remote_addr = address;
  request.wr.atomic.rkey = rkey;
  return request;
}

}  // namespace hnsx::provider
