// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What becomes of a QP's packets while it waits for a page.
//
// Those from the network are kept, and the sender hears nothing unless the wait is long. A sender
// in this device keeps them itself, and is woken.
#include "engine/datapath/qp.hpp"

namespace hnsx::engine {

using namespace hw;

void QueuePair::answer_page_fault(u16 token, PageAnswer answer) {
  if (endpoint_.paging.answer(token, answer)) ask_for_turn();
}

void QueuePair::drop_for_want_of_page_locked(u32 packets) {
  lock_.assert_held();
  endpoint_.count(Counter::RxNoPage, packets);
  HNSX_TRACE(drop, endpoint_.counters().device(), endpoint_.qpn, Gid{}.data(),
             name_of(Counter::RxNoPage), packets);
}

// A long wait must not hold up the sender: a reliable one gets an RNR NAK, and another a loss.
bool QueuePair::defers_copy_locked(u32 sender, const Header& header) {
  lock_.assert_held();
  if (!lacks_page_for(header)) return false;
  if (is_reliable(endpoint_.service)) {
    if (!header.is_response() && endpoint_.paging.is_overdue()) return false;
  } else if (endpoint_.paging.is_stuck()) {
    drop_for_want_of_page_locked(1);
    return false;
  }
  endpoint_.paging.local_sender = sender;
  return true;
}

[[gnu::cold, gnu::noinline]] void QueuePair::resume_after_fault_locked() {
  lock_.assert_held();
  if (!endpoint_.paging.end_if_answered()) return;
  const u32 sender = std::exchange(endpoint_.paging.local_sender, 0);
  if (QueuePair* qp = sender != 0 ? device_.qps.load(sender) : nullptr) qp->ask_for_turn();
  if (is_reliable(endpoint_.service)) receive_kept_locked();
}

// With no sequence to go by, all wait in the order of their coming.
[[gnu::noinline]] bool QueuePair::receive_unreliable_locked(hnsx_arrival& arrival,
                                                            const Packet& packet) {
  lock_.assert_held();
  if (early_requests_.empty()) [[likely]] {
    const bool needs_turn = accept_locked(arrival, packet);
    if (!endpoint_.paging.holds(PageWait::Requests) || !endpoint_.can_receive()) return needs_turn;
  }
  Arrival copy(hnsx_arrival_clone(&arrival));
  if (!copy || !early_requests_.append(std::move(copy), device_.early_frames)) {
    drop_for_want_of_page_locked(1);
    mark_dropped(arrival, Counter::RxNoPage);
  }
  return true;
}

// True if the budget ran out first.
[[gnu::noinline]] bool QueuePair::receive_waiting_locked(Budget& budget) {
  lock_.assert_held();
  for (; !early_requests_.empty() && !endpoint_.paging.holds(PageWait::Requests); budget.spend(1)) {
    if (budget.spent()) return true;
    hnsx_arrival& oldest = early_requests_.nearest();
    if (const std::optional<Packet> packet = parse_frame(frame_of(oldest)))
      accept_locked(oldest, *packet);
    if (!endpoint_.paging.holds(PageWait::Requests)) early_requests_.pop(device_.early_frames);
  }
  return false;
}

}  // namespace hnsx::engine
