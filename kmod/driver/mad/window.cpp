// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/mad/window.hpp"

#include "driver/mad/notice.hpp"
#include "os/log.h"
#include "os/memory.hpp"

namespace hnsx::driver {
namespace {

constexpr bool is_waiting(MadState state) {
  return state == MadState::Queued || state == MadState::Requeued;
}

// A collision is harmless: the two peers would share one place in the round robin.
u32 key_of(const u8* gid) {
  u32 words[4];
  __builtin_memcpy(words, gid, sizeof(words));
  return __builtin_bswap32(words[0] ^ words[1] ^ words[2] ^ words[3]);
}

}  // namespace

bool MadWindow::keep(const Mad& mad, u64 now) {
  const std::optional header = cm_header_of(mad.bytes);
  if (!header) return false;
  Request* const known = find(header->sender_id, mad.path.dgid);

  if (known && known->header.message == header->message) {
    on_retry(*known, now);
    return true;
  }

  // A REJ withdraws a REQ, and a DREQ shows that it is long over. A peer that never saw the REQ
  // needs no REJ, and thousands of them would overrun it.
  const bool rejects = header->message == CmMessage::Rej;
  if (known && known->header.message == CmMessage::Req && (rejects || header->is_request())) {
    const bool unseen = known->state == MadState::Queued;
    handle(*known, MadEvent::Cancel, now);
    if (rejects) return unseen;
  }
  return header->is_request() && size_ > 0 && backlog_ < kMaxBacklog && admit(mad, *header, now);
}

void MadWindow::on_retry(Request& request, u64 now) {
  if (is_waiting(request.state) && request.retries_wasted < kRetriesBeforeDeferral)
    request.retries_wasted++;
  if (request.retries_wasted == kRetriesBeforeDeferral) try_to_defer(request, now);
  // The CM's timer has been running since it posted, and the MAD may have left only just now.
  const bool had_time = now - request.sent_at >= (now - request.posted_at) / 2;
  request.posted_at = now;
  handle(request, had_time ? MadEvent::Timeout : MadEvent::Post, now);
}

// The requests to a peer that does not answer are left to the CM, which reports it as usual.
bool MadWindow::try_to_defer(Request& request, u64 now) {
  const Peer& peer = *request.peer;
  if (request.header.message != CmMessage::Req || !is_waiting(request.state) || request.deferred ||
      !peer.has_answered || now - peer.silent_since >= kPatience)
    return false;
  if (request.notice == Notice::None) set_notice(request, Notice::Due);
  return true;
}

void MadWindow::on_receive(const MadBytes& bytes, const Gid& source, u64 now) {
  const std::optional header = cm_header_of(bytes);
  if (!header) return;
  if (is_notice(bytes)) return on_notice(*header, now);
  Request* const request = find(header->receiver_id, source.data());
  if (!request || !header->answers(request->header.message)) return;
  request->peer->has_answered = true;
  request->peer->silent_since = now;
  handle(*request, MadEvent::Answer, now);
}

// The CM is about to get it, and obeys it whatever its source.
void MadWindow::on_notice(const CmHeader& header, u64 now) {
  Request* const request = by_id_.load(header.receiver_id);
  if (!request || request->notice == Notice::None) return;
  if (request->state == MadState::Failed) {
    if (header.message == CmMessage::Rej) handle(*request, MadEvent::Cancel, now);
  } else if (header.message == CmMessage::Mra) {
    set_notice(*request, Notice::None);
    request->deferred = true;
    counters_.add(Counter::MadDeferred);
  }
}

const Mad* MadWindow::release_notice(u64 now) {
  Request* const request = notices_due_.front();
  if (!request || notices_in_flight_.size() == kMostNoticesInFlight) return nullptr;
  set_notice(*request, Notice::InFlight);
  request->notice_sent_at = now;
  notice_ = request->mad;
  notice_.bytes = notice_about(
      request->mad.bytes, request->state == MadState::Failed ? CmMessage::Rej : CmMessage::Mra);
  return &notice_;
}

void MadWindow::set_notice(Request& request, Notice notice) {
  if (request.notice == Notice::Due) notices_due_.remove(request);
  if (request.notice == Notice::InFlight) notices_in_flight_.remove(request);
  request.notice = notice;
  if (notice == Notice::Due) notices_due_.push_back(request);
  if (notice == Notice::InFlight) notices_in_flight_.push_back(request);
}

const Mad* MadWindow::release(u64 now) {
  if (const Mad* notice = release_notice(now)) return notice;
  Peer* peer = size_ == 0 || outstanding_ / 2 < size_ ? waiting_peers_.front() : nullptr;
  while (peer && !may_send(*peer)) peer = waiting_peers_.after(*peer);
  if (!peer) {
    counters_.raise_to(Counter::MadBacklogPeak, backlog_);
    return nullptr;
  }
  waiting_peers_.remove(*peer);
  waiting_peers_.push_back(*peer);
  Request& request = *peer->backlog.front();
  request.sent_at = now;
  if (request.sends < kMostSends) request.sends++;
  handle(request, MadEvent::Transmit, now);
  return &request.mad;
}

// A dead peer can fill the window, so every peer has a few credits of its own beyond it.
bool MadWindow::may_send(const Peer& peer) const {
  constexpr u32 kFewestShares = 8;
  const u32 own_credits = std::max(size_ / std::max(peer_count_, kFewestShares), 1U);
  return size_ == 0 || outstanding_ < size_ || peer.outstanding < own_credits;
}

void MadWindow::expire(u64 now) {
  for (Deadlines* deadlines : {&waiting_, &sent_, &answered_, &failed_}) {
    for (Request* oldest; (oldest = deadlines->front()) && oldest->deadline <= now;)
      on_deadline(*oldest, now);
  }
  // A notice is lost if the receive queue is empty.
  for (Request* oldest;
       (oldest = notices_in_flight_.front()) && now - oldest->notice_sent_at >= kLease;)
    set_notice(*oldest, Notice::Due);
}

void MadWindow::on_deadline(Request& request, u64 now) {
  if (request.state == MadState::Answered || request.state == MadState::Failed)
    return handle(request, MadEvent::Expire, now);
  // On a slow host, the CM can take this long to get round to a retry.
  if (try_to_defer(request, now)) return handle(request, MadEvent::Post, now);
  // The CM hardly retries a deferred REQ, but sends a REJ if it no longer wants it.
  if (request.deferred && request.sends < kMostSends &&
      now - request.peer->silent_since < kLongestSilence)
    return handle(request, MadEvent::Timeout, now);
  counters_.add(Counter::MadExpired);
  handle(request, request.deferred ? MadEvent::GiveUp : MadEvent::Expire, now);
}

void MadWindow::cancel_from(u32 sgid_index) {
  for (u32 id = 0; Request* request = by_id_.find_from(id);) {
    if (request->mad.path.sgid_index == sgid_index) handle(*request, MadEvent::Cancel, 0);
    if (++id == 0) break;
  }
}

void MadWindow::clear() {
  for (u32 id = 0; Request* request = by_id_.find_from(id);) handle(*request, MadEvent::Cancel, 0);
}

// The CM's IDs are unique on this host. The address keeps a third host from answering.
MadWindow::Request* MadWindow::find(u32 id, const u8* peer_gid) const {
  Request* const request = by_id_.load(id);
  return request && std::ranges::equal(request->mad.path.dgid, std::span(peer_gid, sizeof(Gid)))
             ? request
             : nullptr;
}

bool MadWindow::admit(const Mad& mad, const CmHeader& header, u64 now) {
  auto request = os::make_atomic<Request>();
  Peer* const peer = request ? join_peer(mad.path.dgid, now) : nullptr;
  if (!peer) return false;
  if (failed(by_id_.insert_atomic(header.sender_id, request.get()))) {
    leave_peer(*peer);
    return false;
  }
  request->mad = mad;
  request->header = header;
  request->peer = peer;
  request->posted_at = now;
  requests_++;
  handle(*request.release(), MadEvent::Post, now);
  return true;
}

MadWindow::Peer* MadWindow::join_peer(const u8* gid, u64 now) {
  const u32 key = key_of(gid);
  Peer* peer = peers_.load(key);
  if (!peer) {
    auto fresh = os::make_atomic<Peer>();
    if (!fresh || failed(peers_.insert_atomic(key, fresh.get()))) return nullptr;
    peer = fresh.release();
    peer->key = key;
    peer->silent_since = now;
    peer_count_++;
  }
  peer->requests++;
  return peer;
}

void MadWindow::leave_peer(Peer& peer) {
  if (--peer.requests > 0) return;
  os::Delete{}(peers_.erase(peer.key));
  peer_count_--;
}

void MadWindow::handle(Request& request, MadEvent event, u64 now) {
  const auto [next, legal] = step(request.state, event);
  if (!legal)
    return hnsx_warn("MAD event %u in state %u", static_cast<u32>(event),
                     static_cast<u32>(request.state));
  if (next == request.state) {
    // A retry keeps its place, and shows that the CM still wants it.
    if (Deadlines* deadlines = is_waiting(next) ? deadlines_of(request) : nullptr) {
      deadlines->remove(request);
      restart_deadline(request, now);
    }
    return;
  }

  // New requests would only pile up at a silent peer. If it is alive, a duplicate draws an MRA.
  const bool goes_first = next == MadState::Requeued && now - request.peer->silent_since >= kLease;
  if (next == MadState::Requeued && has_backlog() && !goes_first)
    counters_.add(Counter::MadRequeued);
  if (!is_waiting(next) && next != MadState::Sent)
    set_notice(request, next == MadState::Failed ? Notice::Due : Notice::None);
  leave_state(request);
  request.state = next;
  restart_deadline(request, now);
  enter_state(request, goes_first);
  counters_.set(Counter::MadOutstanding, outstanding_);
  counters_.set(Counter::MadBacklog, backlog_);
  HNSX_TRACE(mad_window, device_name_, name_of(next), outstanding_, backlog_);
}

void MadWindow::leave_state(Request& request) {
  Peer& peer = *request.peer;
  if (Deadlines* deadlines = deadlines_of(request)) deadlines->remove(request);
  if (is_waiting(request.state)) {
    peer.backlog.remove(request);
    if (peer.backlog.size() == 0) waiting_peers_.remove(peer);
    backlog_--;
  } else if (request.state == MadState::Sent) {
    peer.outstanding--;
    outstanding_--;
  }
}

void MadWindow::enter_state(Request& request, bool goes_first) {
  Peer& peer = *request.peer;
  if (is_waiting(request.state)) {
    if (peer.backlog.size() == 0) waiting_peers_.push_back(peer);
    if (goes_first)
      peer.backlog.push_front(request);
    else
      peer.backlog.push_back(request);
    backlog_++;
  } else if (request.state == MadState::Sent) {
    peer.outstanding++;
    outstanding_++;
  } else if (request.state == MadState::Cancelled || request.state == MadState::Done) {
    os::Delete{}(by_id_.erase(request.header.sender_id));
    leave_peer(peer);
    requests_--;
  }
}

// A queued DREQ never expires: the CM posts one and cancels it at once, but expects it sent.
MadWindow::Deadlines* MadWindow::deadlines_of(const Request& request) {
  if (request.state == MadState::Sent) return &sent_;
  if (request.state == MadState::Answered) return &answered_;
  if (request.state == MadState::Failed) return &failed_;
  return is_waiting(request.state) && request.header.message != CmMessage::Dreq ? &waiting_
                                                                                : nullptr;
}

// All entries of a list have the same timeout, so appending keeps it sorted.
void MadWindow::restart_deadline(Request& request, u64 now) {
  Deadlines* const deadlines = deadlines_of(request);
  if (!deadlines) return;
  request.deadline = now + (deadlines == &sent_      ? kLease
                            : deadlines == &waiting_ ? kPatience
                            : deadlines == &failed_  ? kLongestDeferral
                                                     : kAnswerMemory);
  deadlines->push_back(request);
}

}  // namespace hnsx::driver
