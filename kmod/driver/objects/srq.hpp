// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A shared receive queue. The driver posts to the kernel's; a user's is the provider's to fill.
#pragma once

#include "driver/objects/pd.hpp"
#include "driver/objects/posting.hpp"
#include "driver/objects/user.hpp"
#include "queue/shared_receive_ring.hpp"

struct hnsx_srq {};

namespace hnsx::driver {

class Srq : public hnsx_srq, os::NonMovable {
 public:
  using UserCall = FromUser<hnsx_ib_create_srq, hnsx_ib_create_srq_resp>;

  Srq(const Pd& pd, void* owner) : device_(pd.device()), pdn_(pd.number()), owner_(owner) {}

  // `call` is null for a kernel SRQ.
  Errno create(hnsx_srq_init& init, const UserCall* call);
  Errno resize(u32 depth, const hnsx_ib_resize_srq& request);

  u32 number() const { return *number_; }
  u32 depth() const { return depth_; }
  u32 max_sge() const { return format_.max_sge(); }
  void on_event(hnsx_event event) { device_.events.notify(owner_, event); }

  // The device raises one event when fewer receives than this are left, and then forgets it.
  Errno set_limit(u32 limit);
  Result<u32> limit();

  // For kernel SRQs, in any context.
  Errno post(Requests<hnsx_recv_request> requests);
  u64 retire(u32 wqe_index);

 private:
  struct Buffers {
    RingBuffer wqes;
    RingBuffer indices;
  };

  MttShape wqes_shape(u32 depth) const;
  MttShape indices_shape(u32 depth) const;
  Errno pin(Buffers& buffers, u32 depth, u64 wqes, u64 indices);
  Errno pin_memory(const UserCall& call);
  Errno allocate_memory();

  Device& device_;
  const u32 pdn_;
  void* const owner_;
  std::atomic<u32> depth_ = 0;
  queue::ReceiveFormat format_{};
  bool by_record_ = false;

  os::SpinLock<Srq> lock_{"hnsx SRQ"};  // guards ring_ and the record; nests inside a CQ's
  os::Array<u64> wr_ids_;
  std::optional<queue::SharedReceiveRing<queue::ScatteredBuffer>> ring_;

  // The device lets go of the memory before it is freed.
  NumberPool::Number number_;
  Hem::Entry entry_;
  os::Box<Buffers> buffers_ = os::make<Buffers>();
  Record record_;
  Directory<Srq>::Listing listing_;
  Mailbox::Installed context_;
};

}  // namespace hnsx::driver
