// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "queues/rings.hpp"

namespace hnsx::provider {
namespace {

template <class Ring>
void make_ids(Ring& ring, std::unique_ptr<u64[]>& ids, u32 depth) {
  if (ids) return;
  ids = std::make_unique_for_overwrite<u64[]>(depth);
  ring.keep_ids_in(ids.get());
}

}  // namespace

Rings::Rings(const QpShape& shape, const Limits& limits)
    : layout_(shape.layout),
      send(queue::ScatteredBuffer(nullptr), layout_,
           {shape.service, shape.granted.max_send_sge, shape.granted.max_inline_data}, nullptr),
      receive(queue::ScatteredBuffer(nullptr), layout_, limits.terminated_receives, nullptr) {}

u32 Rings::outstanding() const {
  return (send.outstanding() > 0 ? HNSX_DCA_SEND : 0) |
         (receive.outstanding() > 0 ? HNSX_DCA_RECEIVE : 0);
}

u32 Rings::remembered() const {
  return (send_ids_ ? HNSX_DCA_SEND : 0) | (receive_ids_ ? HNSX_DCA_RECEIVE : 0);
}

void Rings::remember(u32 parts) {
  if (!pages_) {
    pages_ = std::make_unique<u8*[]>(queue::pages_of(layout_, HNSX_DCA_WHOLE).count());
    send.keep_entries_in(queue::ScatteredBuffer(pages_.get()));
    receive.keep_entries_in(queue::ScatteredBuffer(pages_.get()));
  }
  if (parts & HNSX_DCA_SEND) make_ids(send, send_ids_, layout_.sq_depth);
  if (parts & HNSX_DCA_RECEIVE) make_ids(receive, receive_ids_, layout_.rq_depth);
}

void Rings::place(u32 first_page, u8* start, u32 pages) {
  for (u32 i = 0; i < pages; i++) pages_[first_page + i] = start + size_t{i} * hw::kPageSize;
}

void Rings::let_go(u32 parts) {
  assert_held();
  held_ &= ~parts;
  if (held_ == 0) pages_.reset();
  const u32 needed = held_ | outstanding();
  if (!(needed & HNSX_DCA_SEND)) send_ids_.reset();
  if (!(needed & HNSX_DCA_RECEIVE)) receive_ids_.reset();
}

void Rings::reset() {
  assert_held();
  if (held_ & HNSX_DCA_SEND)
    send.reset();
  else
    send.rewind();
  receive.reset();
}

}  // namespace hnsx::provider
