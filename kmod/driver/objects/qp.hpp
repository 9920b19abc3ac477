// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A queue pair: its memory, its state, and its flush on error.
//
// The device flushes only the requests that a modify to ERR tells it of. So whenever the QP is
// seen to have failed, and after each post to it from then on, a worker sends that modify. If the
// device has been reset meanwhile, the CQs flush a kernel QP in its place.
#pragma once

#include <atomic>

#include "driver/dca/buffer.hpp"
#include "driver/objects/cq.hpp"
#include "driver/objects/srq.hpp"
#include "driver/objects/work_queues.hpp"
#include "os/softirq.hpp"

struct hnsx_qp {};

namespace hnsx::driver {

// The rings for these sizes. The provider works out the same from the same numbers.
constexpr hw::QpLayout layout_for(const Caps& caps, hw::Service service,
                                  const hnsx_qp_sizes& sizes) {
  const u32 sq_depth = hw::queue_depth_for(sizes.max_send_wr);
  const u32 slots = hw::extended_sges_for(service, sizes.max_send_sge, sizes.max_inline_data);
  const bool receives = sizes.max_recv_wr > 0;
  return {
      .sq_depth = sq_depth,
      .sge_depth = hw::extended_ring_depth(sq_depth, slots),
      .rq_depth = receives ? hw::queue_depth_for(sizes.max_recv_wr) : 0,
      .rq_sges = receives ? queue::ReceiveFormat::holding(sizes.max_recv_sge, caps.hip08).sges : 0};
}

class Qp : public hnsx_qp, os::NonMovable {
 public:
  using UserCall = FromUser<hnsx_ib_create_qp, hnsx_ib_create_qp_resp>;

  explicit Qp(const hnsx_qp_init& init);
  ~Qp();

  // `call` is null for a kernel QP.
  Errno create(hnsx_qp_init& init, const UserCall* call);

  u32 number() const { return description_.qpn; }
  hw::Service service() const { return description_.service; }
  const Device& device() const { return device_; }
  void* owner() const { return owner_; }
  hw::QpState state() const { return state_.load(std::memory_order_relaxed); }

  // The physical address of the page for a user's direct WQEs, or 0.
  u64 dwqe_page() const;
  // The number stays taken after the QP's end, until it is released to the device's pool.
  void abandon_number() { number_.abandon(); }

  // The same as state(), but asks the device where that may have moved to SQE.
  hw::QpState find_state();

  Errno modify(hw::QpState from, const hnsx_qp_attr& attr);
  Result<hnsx_qp_attr> query();
  Result<hnsx_qp_status> read_status();
  Errno count_in(u32 set);

  // Multicast.
  Errno attach_group(const u8* gid);
  Errno detach_group(const u8* gid);

  // The DCA methods of hnsx-abi.h.
  Result<hnsx_dca_attached> attach(const hnsx_dca_request& request);
  Errno detach(u32 parts, u32 sq_index);
  Result<hnsx_dca_run> find_pages(u32 page);

  // Any context.
  void on_event(hnsx_event event);
  void on_error();
  void request_flush();

  // For kernel QPs, in any context.
  Errno post_send(Requests<hnsx_send_request> requests);
  Errno post_recv(Requests<hnsx_recv_request> requests);

  // For kernel QPs, under the lock of the CQ that holds `cqe`. retire() gives the wr_id,
  // unless the request was the driver's own.
  bool completes_in(const Cq& cq, const hw::Cqe& cqe) const;
  std::optional<u64> retire(const hw::Cqe& cqe);
  void discard(const hw::Cqe& cqe);
  // After a device reset: the next flush CQE of a ring, made up in the device's place.
  std::optional<hw::Cqe> next_flush(bool receive) const;

 private:
  // What only a kernel QP needs.
  struct KernelQueues : WorkQueues {
    template <class... Args>
    explicit KernelQueues(Qp& qp, Args&&... args)
        : WorkQueues(std::forward<Args>(args)...),
          orphaned_sends(qp, false),
          orphaned_receives(qp, true) {}

    Cq::Orphan orphaned_sends, orphaned_receives;
    DmaPool::Slice rq_record;
  };

  // What only a QP of a card needs.
  struct CardEntries {
    Hem::Entry sccc, irrl, trrl;
    DipStates::Share dip_state;  // under lock_
  };

  bool is_offered(const hnsx_qp_init& init, bool to_user) const;
  Errno check_sizes(const hnsx_qp_sizes& sizes) const;
  Errno check_request(const hnsx_ib_create_qp& request, const hnsx_qp_sizes& sizes) const;
  Errno choose_options(const UserCall* call);
  MttShape buffer_shape() const;
  Errno pin_memory(const UserCall& call);
  Errno prepare_for_dca(const UserCall& call);
  Result<u32> existing_parts(u32 parts) const;
  Errno allocate_memory(const hnsx_qp_sizes& sizes);
  Errno add_filter(const hnsx_qp_sizes& asked);
  hw::Banks banks() const;
  Errno reserve_entries(hnsx_qp_type type);
  Errno reserve_card_entries();

  void flush();
  Errno finish_post(PostOutcome outcome);

  // These need the lock.
  QpAddresses addresses();
  Errno move(const hnsx_qp_attr& attr);
  Errno program(const hnsx_qp_attr& attr);
  ProducerIndices adopt(const hnsx_qp_attr& attr);
  void flush_without_device();
  void forget_work();
  Errno check_finished(u32 parts, u32 sq_index);
  Errno announce_buffer(const hnsx_dca_request& heads);

  Device& device_;
  void* const owner_;
  Cq* const send_cq_;  // a QP that has queues_ has both
  Cq* const recv_cq_;
  Srq* const srq_;
  QpDescription description_;

  os::Mutex<Qp> lock_{"hnsx QP"};  // held across a modify; guards requested_, and writes of state_
  RequestedAttributes requested_;
  std::atomic<hw::QpState> state_ = hw::QpState::Reset;
  std::atomic<bool> notifies_drained_ = false;
  std::atomic<bool> flush_wanted_ = false;  // cleared at RESET, since the QP may be reused

  // Destroyed from the last up, once the QP is in RESET: events stop, then the worker.
  NumberPool::Number number_;
  Hem::Entry qpc_;
  os::Box<CardEntries> card_;
  RingBuffer buffer_;
  std::optional<DcaBuffer> dca_;             // under lock_
  SharedPages::Hold sq_record_, rq_record_;  // of a user's QP
  User::Slot slot_;
  os::Box<KernelQueues> queues_;
  os::Box<QpFilter> filter_;  // of QP1
  os::Work flusher_{os::call<Qp, &Qp::flush>, this};
  Directory<Qp>::Listing listing_;
};

#ifdef HNSX_CHECK_SIZES
static_assert(sizeof(Qp) <= 512, "kmalloc would give every QP twice the memory");
#endif

}  // namespace hnsx::driver
