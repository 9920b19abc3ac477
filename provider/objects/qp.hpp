// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A queue pair: qp.cpp creates, modifies and destroys it; qp_post.cpp posts to it; qp_inline.cpp
// takes the messages that a card hands over inline.
//
// Locks nest in this order: a CQ's, transition_mutex_, the DCA pool's, the send ring's, the receive
// ring's.
//
// The device flushes only as far as the indices that the driver gives it, from our records, on a
// modify to ERR. So each way of learning that the QP has failed ends in such a modify, and so does
// each post from then on. The state changes under both queue locks: a post either is in the
// records by then, or sees the new state. In a thread domain those locks do nothing, and a barrier
// on every CPU takes their place.
#pragma once

#include "common/chain.hpp"
#include "common/mutex.hpp"
#include "objects/batch.hpp"
#include "objects/opcodes.hpp"
#include "objects/source.hpp"
#include "objects/srq.hpp"
#include "queue/completion.hpp"
#include "queues/rings.hpp"

namespace hnsx::provider {

class Qp : public libibverbs::VerbsQp {
 public:
  // What is empty takes its default.
  struct Options {
    std::optional<bool> dca;
    std::optional<hnsx_congestion> congestion;
    bool batches;  // it takes the ibv_wr_* calls
  };

  // Leaves the granted sizes in `attributes`.
  Qp(ibv_pd* domain, ibv_qp_init_attr& attributes, const Options& options);
  int destroy();

  int modify(const ibv_qp_attr& attributes, int mask);
  int query(ibv_qp_attr& attributes, int mask, ibv_qp_init_attr& creation);

  int post_send(ibv_send_wr* first, ibv_send_wr** refused);
  int post_recv(ibv_recv_wr* first, ibv_recv_wr** refused);
  int post_all_or_none(ibv_send_wr* first);
  // For a window of type 1, whose key the provider chooses.
  int bind(ibv_mw& window, const ibv_mw_bind& binding);
  // Has the device catch up with its doorbell, as far as one turn goes.
  void run_posted_sends();
  Batch& batch() { return *batch_; }

  // For a CQE that says that its message came inline, before retire(). False if the receive's
  // buffer is not sound.
  bool scatter_inline(const hw::Cqe& cqe, const hw::CqeData& in_cqe);
  bool takes_inline() const { return takes_inline_; }

  // Frees what a CQE completes, and returns its wr_id. The caller holds that CQ's lock.
  u64 retire(const hw::Cqe& cqe) {
    const u32 wqe_index = hr_reg_read(cqe, hw::CQE_WQE_IDX);
    if (!queue::is_receive(cqe))
      return retired(rings_.send.retire(wqe_index), rings_.send, HNSX_DCA_SEND);
    if (srq) return static_cast<Srq*>(srq)->retire(wqe_index);
    auto& ring = rings_.receive;
    return retired(may_miss_receives_ ? ring.retire_through(wqe_index) : ring.retire_oldest(), ring,
                   HNSX_DCA_RECEIVE);
  }

  bool is_receive_queue(const Source& source) const { return &source == &receives_; }
  // After the device is lost: the next flush CQE of a ring, made up. Needs the CQ's lock.
  std::optional<hw::Cqe> next_flush(const Source& source) const {
    const bool receive = is_receive_queue(source);
    const std::optional slot = receive ? rings_.receive.oldest_slot() : rings_.send.oldest_slot();
    return slot ? std::optional(queue::flush_completion(qp_num, receive, *slot)) : std::nullopt;
  }

  // A CQE has shown that the QP failed.
  void enter_error();
  // An event has said so, but it may date from before a reset.
  void suspect_error();

 private:
  const Pd& domain() const { return *domain_.get(); }
  u32& send_record() const { return records_.word(0); }
  u32& receive_record() const { return records_.word(1); }

  template <class Ring>
  u64 retired(u64 wr_id, const Ring& ring, u32 part) {
    if (dca_ && dca_->is_watching(part) && ring.outstanding() == 0) [[unlikely]]
      context_.dca()->on_empty(*dca_);
    return wr_id;
  }

  bool uses_dca(std::optional<bool> asked) const;
  Block allocate_records() const;
  void claim_pool_memory();
  void join_pool(u64 capabilities);
  void allocate_buffer();
  hnsx_ib_create_qp_resp create_in_kernel(std::optional<hnsx_congestion> congestion);
  void keep_receive_list(const ibv_recv_wr& request);
  std::span<hw::Sge> receive_list(u32 slot) const;
  void tell_pool(ibv_qp_state state);
  void apply_locked(const ibv_qp_attr& attributes, int mask);
  void enter_error_locked();
  void request_flush_locked();
  void flush();
  bool has_outstanding_work();
  void discard_work();
  void set_listed(bool listed);

  ibv_qp_state known_state() const { return state_.load(std::memory_order_relaxed); }
  // For a poster that has written its record. Pairs with Td::fence_posters.
  bool has_failed() const {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return known_state() == IBV_QPS_ERR;
  }
  bool can_receive_locked() const {
    rings_.receive_lock.assert_held();
    return known_state() != IBV_QPS_RESET && shape_.layout.rq_depth > 0;
  }
  bool is_plain(const ibv_send_wr& request) const;
  queue::Posted post_plain_locked(const ibv_send_wr& request);
  int post_any(ibv_send_wr* first, ibv_send_wr** refused);
  int attach_for_sending(std::unique_lock<SpinLock>& guard);
  ChainResult post_sends_locked(ibv_send_wr* first, ibv_send_wr** refused, u32 opcodes);
  void announce_sends(std::unique_lock<SpinLock>& guard);
  hw::SendWqe begin_wqe(hw::WqeOpcode opcode, const ibv_send_wr& request) const;
  int post_atomic_locked(hw::SendWqe& wqe, const ibv_send_wr& request);
  int post_bind_locked(const ibv_send_wr& request, ibv_mw_type type);
  int post_flush_locked(hw::SendWqe& wqe, const ibv_send_wr& request);
  int post_connected_locked(const ibv_send_wr& request);
  int post_datagram_locked(const ibv_send_wr& request);
  int post_payload_locked(hw::SendWqe& wqe, const ibv_send_wr& request);
  bool ring_send_doorbell_locked(u32 announced);
  void wake_engine();

  Context& context_;
  const Use<Pd> domain_;  // the kernel cannot keep a parent domain from being destroyed
  const QpShape shape_;
  const u32 forced_send_flags_;
  const u32 opcodes_;  // a bit for each ibv_wr_opcode that it takes
  const u32 plain_opcodes_ = plain_opcodes_for(qp_type) & opcodes_;
  const bool may_miss_receives_;  // their CQ drops what it has no room for
  const bool borrows_pages_;
  bool has_receive_record_;
  bool takes_inline_ = false;
  Rings rings_;
  // The rings have one or the other. There may be a million DCA QPs, so what they all do without is
  // on the heap.
  std::unique_ptr<RingMemory> buffer_;
  std::optional<DcaQp> dca_;
  std::unique_ptr<DcaPool::Reservation> reservation_;  // of a QP of an automatic pool
  Block records_;
  std::unique_ptr<Batch> batch_;
  std::optional<Slot> slot_;
  Source sends_{*this}, receives_{*this};
  std::unique_ptr<RegisterPage> direct_page_;
  // Copies of the receive WQEs, where messages may take their place. Guarded as the wr_ids are.
  std::unique_ptr<hw::Sge[]> receive_lists_;

  // Keeps a command and the state that it leads to together, so that a late flush cannot hit a QP
  // that has since been reset, or a handle that has since been reused.
  Mutex transition_mutex_;
  // Written under that mutex and both queue locks. libibverbs writes ibv_qp::state under none.
  std::atomic<ibv_qp_state> state_ = IBV_QPS_RESET;

  // Under the send ring's lock.
  u32 qkey_ = 0;
  u8 service_level_ = 0;
};

}  // namespace hnsx::provider
