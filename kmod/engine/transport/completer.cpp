// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The requester's way in: acknowledgements, responses and timeouts.
#include "engine/transport/psn.hpp"
#include "engine/transport/requester.hpp"
#include "os/timer.h"

namespace hnsx::engine {

using namespace hw;

namespace {

CqeStatus status_of(NakCode code) {
  switch (code) {
    case NakCode::InvalidRequest:
      return CqeStatus::RemoteInvalidRequest;
    case NakCode::RemoteAccess:
      return CqeStatus::RemoteAccess;
    case NakCode::RemoteOperation:
      return CqeStatus::RemoteOperation;
    default:
      return CqeStatus::BadResponse;
  }
}

}  // namespace

void Requester::receive(const Header& header, Cursor& payload) {
  const u64 sequence = unwrap(header.psn, unacknowledged_);
  if (sequence < unacknowledged_ || sequence >= highest_)
    endpoint_.count(Counter::RxDuplicates);
  else if (header.operation == Operation::Ack)
    receive_ack(header, sequence);
  else if (acknowledge(sequence))
    receive_response(header, sequence, payload);
}

void Requester::receive_ack(const Header& header, u64 sequence) {
  const auto kind = static_cast<AckKind>(header.syndrome & ~kAckDetailMask);
  const u8 detail = header.syndrome & kAckDetailMask;
  switch (kind) {
    case AckKind::Ack:
      acknowledge(sequence + 1);
      return;
    case AckKind::RnrNak:
      endpoint_.count(Counter::RnrNaksReceived);
      if (acknowledge(sequence)) handle(RetryEvent::RnrNak, detail);
      return;
    case AckKind::Nak:
      if (!acknowledge(sequence)) return;
      if (static_cast<NakCode>(detail) == NakCode::Sequence) return handle(RetryEvent::SequenceNak);
      return give_up(status_of(static_cast<NakCode>(detail)));
  }
  endpoint_.count(Counter::RxMalformed);
}

void Requester::receive_response(const Header& header, u64 sequence, Cursor& payload) {
  SendWork& work = *endpoint_.sq.oldest();
  if (work.opcode() == WqeOpcode::AtomicWrite) {
    const bool empty = header.operation == Operation::ReadResponse && header.length == 0;
    return empty ? progress_to(work.end) : give_up(CqeStatus::BadResponse);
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
  if (!expected) return give_up(CqeStatus::BadResponse);

  u64 original = header.original;
  Cursor result({reinterpret_cast<u8*>(&original), sizeof(original)});
  Cursor target = work.payload(endpoint_.domain, offset);
  if (atomic ? transfer(target, result, sizeof(original))
             : transfer(target, payload, header.length))
    progress_to(end);
  else if (target.faulted())
    give_up(CqeStatus::LocalProtection);
}

// The peer has executed every packet before `end`. True if we now agree, and the QP lives.
bool Requester::acknowledge(u64 end) {
  // Only its own response acknowledges a READ or an atomic.
  u64 reached = end;
  for (SendWork* work = endpoint_.sq.oldest(); work && work->first < end; work = work->next) {
    if (work->expects_response()) {
      reached = std::max(work->first, unacknowledged_);
      break;
    }
  }
  if (reached > unacknowledged_) progress_to(reached);
  if (!endpoint_.can_send()) return false;
  if (reached == end) return true;
  endpoint_.count(Counter::RxOutOfSequence);
  handle(RetryEvent::ResponseMissing);
  return false;
}

void Requester::progress_to(u64 end) {
  unacknowledged_ = end;
  next_ = std::max(next_, end);
  while (requests_answered_ != requests_sent_ &&
         static_cast<s32>(end - request_ends_[requests_answered_ % kMaxReads]) >= 0)
    requests_answered_++;
  retries_used_ = rnr_retries_used_ = 0;
  handle(RetryEvent::Progress);
  retire();
}

// Completes, in order, the work that is acknowledged or has failed.
void Requester::retire() {
  while (SendWork* work = endpoint_.sq.oldest()) {
    if (work->ok() && (!work->started || work->end > unacknowledged_)) return;
    if (current_ == work) current_ = work->next;
    endpoint_.complete_oldest_send();
  }
}

bool Requester::watch_clock() {
  const bool awaiting_ack = highest_ > unacknowledged_ && endpoint_.settings.timeout != 0;
  if (deadline_ == 0) {
    if (awaiting_ack) deadline_ = hnsx_now() + ack_timeout(endpoint_.settings.timeout);
    return false;
  }
  if (hnsx_now() < deadline_) return false;
  if (state_ != RetryState::RnrWait) endpoint_.count(Counter::AckTimeouts);
  handle(RetryEvent::TimerExpired);
  return true;
}

void Requester::handle(RetryEvent event, u8 rnr_code) {
  const Settings& settings = endpoint_.settings;
  const RetryStep outcome = step(state_, event);
  state_ = outcome.next;
  switch (outcome.action) {
    case RetryAction::None:
      return;
    case RetryAction::Resume:
      deadline_ = 0;
      return;
    case RetryAction::Resend:
      if (retries_used_++ >= settings.retries) return give_up(CqeStatus::RetryExceeded);
      deadline_ = 0;
      return rewind();
    case RetryAction::ResendAfterRnr:
      if (settings.rnr_retries != kEndlessRnrRetries && rnr_retries_used_++ >= settings.rnr_retries)
        return give_up(CqeStatus::RnrRetryExceeded);
      retries_used_ = 0;  // the peer is alive
      deadline_ = hnsx_now() + rnr_delay(rnr_code);
      return rewind();
  }
}

void Requester::rewind() {
  next_ = unacknowledged_;
  current_ = endpoint_.sq.oldest();
  requests_answered_ = requests_sent_;
}

void Requester::give_up(CqeStatus status) {
  endpoint_.sq.oldest()->status = status;
  retire();
}

}  // namespace hnsx::engine
