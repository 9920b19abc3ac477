// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects/batch.hpp"

#include <cstring>

#include "abi/method.hpp"
#include "common/error.hpp"
#include "hw/atomics.hpp"

namespace hnsx::provider {
namespace {

bool is_atomic(ibv_wr_opcode opcode) {
  return opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

}  // namespace

// The vectors keep their room, so a batch allocates only if it is the largest so far.
template <class Grow>
void Batch::unless_refused(Grow grow) {
  if (!error_) error_ = errno_from(grow);
}

ibv_send_wr& Batch::add(const ibv_qp_ex& qp, ibv_wr_opcode opcode) {
  if (staged_.size() == limits_.max_send_wr) refuse(ENOMEM);
  const unsigned flags = qp.wr_flags & ~unsigned{IBV_SEND_INLINE};
  unless_refused([&] {
    staged_.push_back({.request = {.wr_id = qp.wr_id, .opcode = opcode, .send_flags = flags},
                       .first_segment = segments_.size(),
                       .first_byte = bytes_.size(),
                       .atomic_width = is_atomic(opcode) ? hw::kPlainAtomicBytes : 0});
  });
  return last();
}

ibv_send_wr& Batch::last() {
  if (staged_.empty()) refuse(EINVAL);
  return error_ ? discarded_ : staged_.back().request;
}

void Batch::set_segments(std::span<const ibv_sge> segments) {
  ibv_send_wr& request = last();
  if (request.num_sge != 0 || segments.size() > limits_.max_send_sge) refuse(EINVAL);
  request.num_sge = static_cast<int>(segments.size());
  unless_refused([&] { segments_.insert(segments_.end(), segments.begin(), segments.end()); });
}

void Batch::set_inline(std::span<const ibv_data_buf> buffers) {
  u32 length = 0;
  for (const ibv_data_buf& buffer : buffers) {
    if (buffer.length > limits_.max_inline_data - length) return refuse(EINVAL);
    append(buffer.addr, buffer.length);
    length += buffer.length;
  }
  const ibv_sge whole{.length = length};
  set_segments({&whole, 1});
  last().send_flags |= IBV_SEND_INLINE;
}

void Batch::set_operands(const void* compare_add, const void* swap, size_t width) {
  if (width != hw::kPlainAtomicBytes && !hw::is_wide_atomic(width)) refuse(EINVAL);
  if (error_) return;
  Staged& staged = staged_.back();
  staged.atomic_width = width;
  if (width == hw::kPlainAtomicBytes) {
    std::memcpy(&staged.request.wr.atomic.compare_add, compare_add, width);
    if (swap) std::memcpy(&staged.request.wr.atomic.swap, swap, width);
  } else {
    append(compare_add, width);
    if (swap) append(swap, width);
  }
}

void Batch::append(const void* bytes, size_t length) {
  const auto* first = static_cast<const u8*>(bytes);
  unless_refused([&] { bytes_.insert(bytes_.end(), first, first + length); });
}

int Batch::link(ibv_send_wr*& first) {
  if (error_) return error_;
  ibv_send_wr** previous = &first;
  for (auto& [request, first_segment, first_byte, atomic_width] : staged_) {
    const u64 bytes = address_of(bytes_.data() + first_byte);
    request.sg_list = segments_.data() + first_segment;
    if (request.send_flags & IBV_SEND_INLINE) request.sg_list->addr = bytes;
    // With an SGE of more than 8 bytes, ibv_post_send would take a plain operand for a pointer.
    if (atomic_width != 0 && (request.num_sge != 1 || request.sg_list->length != atomic_width))
      return EINVAL;
    if (hw::is_wide_atomic(atomic_width)) {
      request.wr.atomic.compare_add = bytes;
      request.wr.atomic.swap = bytes + atomic_width;
    }
    *previous = &request;
    previous = &request.next;
  }
  *previous = nullptr;
  return 0;
}

void Batch::end() {
  staged_.clear();
  segments_.clear();
  bytes_.clear();
  error_ = 0;
  lock_.unlock();
}

}  // namespace hnsx::provider
