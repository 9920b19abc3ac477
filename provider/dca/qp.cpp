// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "dca/qp.hpp"

#include <utility>

#include "common/error.hpp"

namespace hnsx::provider {

u32 DcaQp::missing_for(u32 part) const {
  return (terms_.parts_apart ? part : rings_.parts()) & ~rings_.held();
}

u64 DcaQp::bytes_of(u32 parts) const { return queue::pages_of(rings_.layout(), parts).bytes(); }

int DcaQp::attach(u32 parts) {
  const Rings::Guard guard(rings_);
  const RingHeads heads{rings_.send.head_offset(), rings_.send.extended_head_offset(),
                        rings_.receive.head_offset()};
  int error = errno_from([&] { rings_.remember(parts); });
  if (!error)
    error = commands_.attach(handle_, terms_.parts_apart ? parts : u32{HNSX_DCA_WHOLE}, heads);
  if (!error) error = find_pages(parts);
  if (error) {
    rings_.let_go(parts);
    return error;
  }
  rings_.hold(parts);
  if (parts & HNSX_DCA_SEND) rings_.send.disown_entries();
  return 0;
}

// A run may go on into a part that is held already, where it changes nothing.
int DcaQp::find_pages(u32 parts) {
  const auto [first, end] = queue::pages_of(rings_.layout(), parts);
  PageRun run{};
  for (u32 page = first; page < end; page += run.pages) {
    if (const int error = commands_.query(handle_, page, run)) return error;
    rings_.place(page, run.start, run.pages);
  }
  return 0;
}

// The locks keep posters out, so the kernel's answer still holds when the pages go.
void DcaQp::detach(bool insist) {
  const Rings::Guard guard(rings_);
  u32 hopeless = insist ? 0 : rings_.outstanding() & HNSX_DCA_RECEIVE;
  // A card would take a full ring for an empty one.
  if (!terms_.parts_apart && running_ && rings_.send.is_full()) hopeless |= HNSX_DCA_SEND;
  u32 detached = 0;
  const auto attempt = [&](u32 parts) {
    if ((rings_.held() & movable() & parts) && !(hopeless & parts) && may_leave() &&
        commands_.detach(handle_, parts, rings_.send.producer_index()) == 0)
      detached |= parts;
  };
  if (terms_.parts_apart) {
    attempt(HNSX_DCA_SEND);
    attempt(HNSX_DCA_RECEIVE);
  } else {
    attempt(HNSX_DCA_WHOLE);
  }
  let_go(detached);
}

// A card may read ahead of the doorbell. It tells a stale WQE only by the QP that it names.
void DcaQp::let_go(u32 parts) {
  if (!terms_.parts_apart && (parts & rings_.held() & HNSX_DCA_SEND)) rings_.send.untag_entries();
  rings_.let_go(parts);
}

void DcaQp::forget() {
  const Rings::Guard guard(rings_);
  let_go(HNSX_DCA_WHOLE);
}

Standing DcaQp::assess(u32 posting) {
  const Rings::Guard guard(rings_);
  rings_.let_go(0);
  const u32 held = rings_.held() & movable();
  const u32 busy = rings_.outstanding() | posting;
  const bool spare = terms_.parts_apart ? (held & ~busy) != 0 : busy == 0;

  Standing standing = Standing::Waiting;
  if (held == 0)
    standing = Standing::Absent;
  else if (may_leave() && spare)
    standing = Standing::Idle;
  else if (may_leave() && (held & HNSX_DCA_SEND))
    standing = Standing::Sending;

  // An idle QP that goes back to work is left alone, so that its polls take no lock.
  const bool settled = standing == Standing::Idle || !may_leave();
  watched_.store(rings_.remembered() & movable() & ~(settled ? held : 0),
                 std::memory_order_relaxed);
  return standing;
}

bool DcaQp::was_used() {
  const u32 posts = rings_.send.head() + rings_.receive.head();
  return std::exchange(posts_seen_, posts) != posts;
}

}  // namespace hnsx::provider
