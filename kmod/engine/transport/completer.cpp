// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The requester's receive path: acknowledgements and responses.
#include "engine/transport/psn.hpp"
#include "engine/transport/requester.hpp"
#include "os/timer.h"

namespace hnsx::engine {

using namespace hw;

namespace {

std::pair<CqeStatus, Reason> meaning_of(NakCode code) {
  switch (code) {
    case NakCode::InvalidRequest:
      return {CqeStatus::RemoteInvalidRequest, Reason::PeerFoundInvalid};
    case NakCode::RemoteAccess:
      return {CqeStatus::RemoteAccess, Reason::PeerDeniedAccess};
    case NakCode::RemoteOperation:
      return {CqeStatus::RemoteOperation, Reason::PeerFailed};
    default:
      return {CqeStatus::BadResponse, Reason::BadResponse};
  }
}

}  // namespace

u32 Requester::awaited_psn() const { return unacknowledged_ & kPsnMask; }

bool Requester::awaits(u32 psn) const {
  const u64 sequence = unwrap(psn, unacknowledged_);
  return sequence >= unacknowledged_ && sequence < highest_;
}

void Requester::set_nearest_early(std::optional<u32> psn) {
  nearest_early_ = psn ? psn_distance(awaited_psn(), *psn) : 0;
}

// An answer about nothing that is outstanding. If no other follows, it may show why.
[[gnu::cold, gnu::noinline]] void Requester::receive_stale(const Header& header) {
  endpoint_.count(Counter::RxDuplicates);
  if (destination && probed_at_ != 0)
    destination->on_needless_resend(hnsx_now() - std::exchange(probed_at_, 0));
  if (header.operation != Operation::Ack || unacknowledged_ == highest_) return;

  const u64 sequence = unwrap(header.psn, unacknowledged_);
  if (sequence >= highest_ || header.syndrome == syndrome_of(NakCode::Sequence))
    endpoint_.evidence = Reason::PsnsDiffer;
  else if (sent_small_probe_ && endpoint_.evidence == Reason::None)
    endpoint_.evidence = Reason::LargePacketsLost;
}

[[gnu::flatten, gnu::noinline]] void Requester::receive(const Header& header, Cursor& payload) {
  if (!awaits(header.psn)) return receive_stale(header);

  const u64 sequence = unwrap(header.psn, unacknowledged_);
  if (probed_at_ != 0 && !heard_ && destination && !destination->has_round_trip())
    destination->guess_round_trip(hnsx_now() - probed_at_);
  heard_ = true;
  if (header.operation == Operation::Ack) {
    receive_ack(header, sequence);
  } else if (acknowledge(sequence)) {
    receive_response(header, sequence, payload);
    // An ACK that overtook this response may count now.
    if (endpoint_.can_send() && executed_ != 0) progress_through_executed();
    if (endpoint_.can_send()) judge_repair(false);
  }

  // An idle QP gets no turn in which to report.
  if (!endpoint_.can_send())
    stop();
  else if (destination && endpoint_.sq.idle())
    destination->end_turn(share_, take_report(hnsx_now(), 0));
}

void Requester::receive_ack(const Header& header, u64 sequence) {
  const auto kind = static_cast<AckKind>(header.syndrome & ~kAckDetailMask);
  const u8 detail = header.syndrome & kAckDetailMask;
  switch (kind) {
    case AckKind::Ack:
      if (acknowledge(sequence + 1)) judge_repair(true);
      return;
    case AckKind::RnrNak:
      endpoint_.count(Counter::RnrNaksReceived);
      if (acknowledge(sequence)) wait_for_receive(detail);
      return;
    case AckKind::Nak:
      if (static_cast<NakCode>(detail) == NakCode::Sequence) {
        endpoint_.count(Counter::SequenceNaksReceived);
        if (acknowledge(sequence)) judge_repair(false);
        nak_ |= sequence == unacknowledged_ + executed_;
      } else if (acknowledge(sequence)) {
        const auto [status, reason] = meaning_of(static_cast<NakCode>(detail));
        give_up(status, reason);
      }
      return;
  }
  endpoint_.drop(Counter::RxMalformed);
}

void Requester::receive_response(const Header& header, u64 sequence, Cursor& payload) {
  SendWork& work = *endpoint_.sq.oldest();
  if (endpoint_.paging.holds(PageWait::Responses)) return;
  if (work.has_empty_response()) {
    const bool empty = header.operation == Operation::ReadResponse && header.length == 0;
    return empty ? progress_to(work.end) : give_up(CqeStatus::BadResponse, Reason::BadResponse);
  }

  const u32 mtu = endpoint_.settings.mtu;
  const u32 offset = (sequence - work.first) * mtu;
  const u32 remaining = work.length - offset;
  const u64 end = sequence + packets_for(header.length, mtu);

  const bool atomic = header.operation == Operation::AtomicAck;
  const bool fits = header.length == remaining ||
                    (header.length != 0 && header.length < remaining && header.length % mtu == 0);
  bool expected = work.opcode() == WqeOpcode::Read && fits && end <= highest_;
  if (atomic) expected = work.is_atomic() && !work.is_wide_atomic() && header.length == 0;
  if (header.operation == Operation::WideAtomicAck)
    expected = work.is_wide_atomic() && header.length == work.length;
  if (!expected) {
    const bool is_smaller_mtu =
        work.opcode() == WqeOpcode::Read && !header.last && header.length < mtu;
    return give_up(CqeStatus::BadResponse,
                   is_smaller_mtu ? Reason::PathMtusDiffer : Reason::BadResponse);
  }

  u64 original = header.original;
  Cursor result({reinterpret_cast<u8*>(&original), sizeof(original)});
  Cursor target = work.payload(endpoint_.domain, offset);
  if (atomic ? transfer(target, result, sizeof(original))
             : transfer(target, payload, header.length))
    progress_to(end);
  else if (target.faulted() && !endpoint_.waits_for(target, PageWait::Responses))
    give_up(CqeStatus::LocalProtection, target.reason());
}

// The peer has executed every packet before `end`. True if we now agree, and the QP lives.
bool Requester::acknowledge(u64 end) {
  if (end > unacknowledged_ + executed_) {
    executed_ = end - unacknowledged_;
    nak_ = false;
    progress_through_executed();
  }
  if (!endpoint_.can_send()) return false;
  if (unacknowledged_ < end && !waits_for_page()) {
    endpoint_.count(Counter::RxOutOfSequence);
    endpoint_.count(Counter::EarlyResponses);
  }
  return unacknowledged_ == end;
}

// Only its own response acknowledges a READ or an atomic.
void Requester::progress_through_executed() {
  u64 reached = unacknowledged_ + executed_;
  for (SendWork* work = endpoint_.sq.oldest(); work && work->first < reached; work = work->next)
    if (work->expects_response()) reached = std::max(work->first, unacknowledged_);
  if (reached > unacknowledged_) progress_to(reached);
}

void Requester::progress_to(u64 end) {
  const u32 packets = end - unacknowledged_;
  if (timed_ != 0 && timed_ <= packets) {
    const u64 now = hnsx_now();
    destination->on_round_trip(now - timed_at_, now);
    probed_at_ = 0;
  }
  while (requests_answered_ != requests_sent_ && end_of_request(requests_answered_) <= end)
    requests_answered_++;
  delivered_ += packets;
  delivered_in_recovery_ |= recovering_ != 0;
  if (packets > executed_) nak_ = false;
  const auto count_down = [packets](auto&... counts) {
    ((counts -= std::min<u32>(counts, packets)), ...);
  };
  count_down(executed_, departed_, nearest_early_, recovering_, covered_, timed_);

  unacknowledged_ = end;
  next_ = std::max(next_, end);
  timer_.reset();
  wait_ = Wait::Answer;
  departure_ = Departure::Assumed;
  after_rnr_ = sent_small_probe_ = false;
  endpoint_.evidence = Reason::None;
  rnr_retries_used_ = 0;
  retire();
}

// Completes, in order, the work that is acknowledged or has failed.
[[gnu::flatten, gnu::noinline]] void Requester::retire() {
  while (SendWork* work = endpoint_.sq.oldest()) {
    if (work->ok() && !work->is_done_before(unacknowledged_)) return;
    if (work->ok()) {
      while (current_ && current_->is_done_before(unacknowledged_)) current_ = current_->next;
      endpoint_.sq.complete_before(unacknowledged_);
    } else {
      if (current_ == work) current_ = work->next;
      endpoint_.complete_oldest_send();
    }
  }
}

[[gnu::cold, gnu::noinline]] void Requester::give_up(CqeStatus status, Reason reason) {
  endpoint_.sq.oldest()->fail(status, reason);
  retire();
}

}  // namespace hnsx::engine
