// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The ibv_wr_* way of posting. Requests are put together here, and reach the ring all at once.
//
// The ring's lock is not held in between, so an open batch stands in the way of no poller, and of
// no other QP that wants its DCA pages.
#pragma once

#include <infiniband/verbs.h>

#include <span>
#include <vector>

#include "common/spin_lock.hpp"
#include "hw/types.hpp"

namespace hnsx::provider {

// Between start() and end(), only the thread that started may call. An error is kept for the end.
class Batch {
 public:
  explicit Batch(const ibv_qp_cap& limits) : limits_(limits) {}

  void elide_lock() { lock_.elide(); }
  void start() { lock_.lock(); }

  // The caller fills in what is particular to the opcode.
  ibv_send_wr& add(const ibv_qp_ex& qp, ibv_wr_opcode opcode);
  ibv_send_wr& last();
  void set_segments(std::span<const ibv_sge> segments);
  void set_inline(std::span<const ibv_data_buf> buffers);
  // For an atomic of `width` bytes. `swap` is null for an addition.
  void set_operands(const void* compare_add, const void* swap, size_t width);
  void refuse(int error) { error_ = error_ ? error_ : error; }

  // Gives the chain to post, which lasts until end(), or an errno.
  int link(ibv_send_wr*& first);
  void end();

 private:
  // Positions, since the vectors move as they grow.
  struct Staged {
    ibv_send_wr request;
    size_t first_segment;
    size_t first_byte;
    u32 atomic_width;
  };

  void append(const void* bytes, size_t length);
  template <class Grow>
  void unless_refused(Grow grow);

  const ibv_qp_cap& limits_;
  SpinLock lock_;  // held from start() to end(); guards all below
  std::vector<Staged> staged_;
  std::vector<ibv_sge> segments_;
  std::vector<u8> bytes_;    // inline data, and wide operands
  ibv_send_wr discarded_{};  // what a caller fills in once the batch has failed
  int error_ = 0;
};

}  // namespace hnsx::provider
