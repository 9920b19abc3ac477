// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The responder's sequencing: which packets count, and what the requester is told.
#include "engine/transport/responder.hpp"

#include "engine/transport/psn.hpp"
#include "engine/transport/retry.hpp"
#include "os/timer.h"

namespace hnsx::engine {

using namespace hw;

void Responder::start_at(u32 psn) {
  expected_ = first_sequence(psn);
  last_placed_ = expected_ - 1;
}

u32 Responder::expected_psn() const { return expected_ & kPsnMask; }

u32 Responder::packets_of(const Header& header) const {
  const u32 bytes = header.operation == Operation::Read ? header.dma_length : header.length;
  return packets_for(bytes, endpoint_.settings.mtu);
}

void Responder::receive(const Header& header, Cursor& payload) {
  if (answer_ == Answer::Refusal) return;
  if (!std::exchange(established_, true) && endpoint_.state() == QpState::Rtr)
    endpoint_.raise(Event::CommEstablished);

  if (endpoint_.service == Service::Uc) return receive_unreliable(header, payload);

  const u64 sequence = unwrap(header.psn, expected_);
  if (endpoint_.paging.holds(PageWait::Requests | PageWait::Replies)) [[unlikely]] {
    owes_pause_ |= sequence <= expected_ && endpoint_.paging.is_overdue();
    if (sequence >= expected_ && endpoint_.paging.holds(PageWait::Requests))
      return receive_without_page(sequence);
  }
  if (sequence > expected_) return receive_early(sequence);
  if (sequence < expected_) return receive_duplicate(header, sequence);

  switch (const Verdict verdict = execute(header, payload)) {
    case Verdict::Accepted:
      return accept(header);
    case Verdict::Lost:
      return;
    case Verdict::NoPage:
      // The packet is kept, so there is no gap, and the sender may have its window back.
      if (answer_ != Answer::None || unfinished_) answer_ = Answer::Ack;
      gap_reported_ = false;
      return;
    case Verdict::NotReady:
    case Verdict::NoMemory:
      endpoint_.drop(Counter::RxNoBuffer,
                     verdict == Verdict::NotReady ? Reason::NoReceivePosted : Reason::None);
      answer_ = Answer::RnrNak;
      gap_reported_ = true;
      return;
    default:
      endpoint_.drop(Counter::RxRefused);
      return refuse(verdict, sequence);
  }
}

// Any message may begin at any time. One that has a gap, or is refused, is dropped whole, and the
// next takes over its receive.
[[gnu::noinline]] void Responder::receive_unreliable(const Header& header, Cursor& payload) {
  const bool in_sequence = header.psn == expected_psn();
  if (!in_sequence) count_early();
  if (header.first || !in_sequence) unfinished_.reset();
  expected_ = first_sequence(header.psn) + packets_of(header);
  if (!header.first && !unfinished_) return;

  const Verdict verdict = execute(header, payload);
  if (verdict == Verdict::Accepted) return;
  // Either side may have lacked a page, and the packet then comes again.
  if (verdict == Verdict::NoPage || payload.absent_page()) {
    expected_ = first_sequence(header.psn);
    return;
  }
  unfinished_.reset();
  if (verdict == Verdict::ReceiveInaccessible) {
    endpoint_.drop(Counter::RxRefused);
    return refuse(verdict, expected_);
  }
  if (verdict == Verdict::NotReady) reason_ = Reason::NoReceivePosted;
  const bool no_room = verdict == Verdict::NotReady || verdict == Verdict::ReceiveTooShort;
  if (verdict != Verdict::Lost)
    endpoint_.drop(no_room ? Counter::RxNoBuffer : Counter::RxRefused, reason_);
}

void Responder::count_early() {
  endpoint_.count(Counter::RxOutOfSequence);
  endpoint_.count(Counter::EarlyRequests);
}

void Responder::receive_early(u64 sequence) {
  count_early();
  early_until_ = std::max(early_until_, sequence + 1);
  if (!std::exchange(gap_reported_, true)) answer_ = Answer::SequenceNak;
}

void Responder::receive_without_page(u64 sequence) {
  if (sequence > expected_) early_until_ = std::max(early_until_, sequence + 1);
}

[[gnu::cold, gnu::noinline]] void Responder::receive_duplicate(const Header& header, u64 sequence) {
  endpoint_.count(Counter::RxDuplicates);
  endpoint_.count(Counter::DuplicateRequests);
  if (!header.needs_reply()) {
    if (answer_ == Answer::None) answer_ = Answer::Ack;
  } else if (header.operation != Operation::Read || endpoint_.settings.remote_read) {
    replies_.repeat(header, sequence, sequence + packets_of(header), msn_, endpoint_.settings.mtu);
  }
}

void Responder::accept(const Header& header) {
  expected_ += packets_of(header);
  if (!header.needs_reply()) last_placed_ = expected_ - 1;
  if (header.last) msn_++;
  // If later packets have come, there is another gap, unless kept ones fill it before the NAK
  // leaves.
  gap_reported_ = expected_ < early_until_;
  if (gap_reported_) {
    answer_ = Answer::SequenceNak;
    return;
  }

  if (header.needs_reply())
    answer_ = Answer::None;  // its reply acknowledges all before it
  else if (header.ack_request || answer_ != Answer::None)
    answer_ = Answer::Ack;
}

void Responder::refuse(Verdict verdict, u64 sequence) {
  answer_ = Answer::Refusal;
  refusal_ = verdict;
  expected_ = sequence;
}

void Responder::notify_congestion() { owes_cnp_ |= may_send_cnp(); }

bool Responder::may_send_cnp() {
  const u32 now = hnsx_now() / kCnpInterval;
  return std::exchange(last_cnp_, now) != now;
}

[[gnu::flatten, gnu::noinline]] void Responder::transmit(Wire& wire, Budget& budget) {
  if (owes_cnp_) send_cnp(wire, endpoint_.settings.dest_qpn);
  owes_cnp_ = false;
  if (const std::optional unreadable = replies_.transmit(endpoint_, wire, budget)) {
    endpoint_.count(Counter::RxRefused);
    refuse(because(unreadable->reason, Verdict::AccessError), unreadable->sequence);
  }
  if (owes_pause_) [[unlikely]]
    send_pause(wire);
  // An answer speaks for every earlier packet, so it may not overtake a reply.
  if (replies_.pending() || !endpoint_.can_receive()) return;

  switch (std::exchange(answer_, Answer::None)) {
    case Answer::None:
      return;
    case Answer::Ack:
      send_answer(wire, kPlainAck, last_placed_);
      break;
    case Answer::SequenceNak:
      send_answer(wire, syndrome_of(NakCode::Sequence), expected_);
      break;
    case Answer::RnrNak:
      send_answer(wire, syndrome_of(AckKind::RnrNak, endpoint_.settings.rnr_timer), expected_);
      break;
    case Answer::Refusal:
      send_refusal(wire);
      break;
  }
  budget.spend(1);
}

void Responder::send_answer(Wire& wire, u8 syndrome, u64 sequence) {
  const Header header{
      .operation = Operation::Ack,
      .connection = endpoint_.service,
      .syndrome = syndrome,
      .dest_qpn = endpoint_.settings.dest_qpn,
      .psn = static_cast<u32>(sequence) & kPsnMask,
      .msn = msn_,
  };
  Cursor nothing;
  wire.send(header, nothing);
}

// An RNR NAK saves the requester's retries. The QP's own delay was chosen for its receives.
void Responder::send_pause(Wire& wire) {
  constexpr u8 kPause = syndrome_of(AckKind::RnrNak, 26);
  static_assert(rnr_delay(26) == 81'920'000);
  owes_pause_ = false;
  if (endpoint_.paging.holds(PageWait::Replies) && replies_.pending())
    send_answer(wire, kPause, replies_.next_packet(endpoint_.settings.mtu));
  else if (endpoint_.paging.holds(PageWait::Requests) && !replies_.pending())
    send_answer(wire, kPause, expected_);
}

void Responder::send_cnp(Wire& wire, u32 dest_qpn) {
  std::array<u8, kCnpPayload> zeroes{};
  Cursor payload(zeroes);
  wire.send({.operation = Operation::Cnp, .dest_qpn = dest_qpn, .length = kCnpPayload}, payload);
  endpoint_.count(Counter::TxCnps);
}

// The application hears of the error only now, so that it cannot destroy the QP before the NAK.
[[gnu::cold, gnu::noinline]] void Responder::send_refusal(Wire& wire) {
  NakCode code = NakCode::InvalidRequest;
  Event event = Event::QpInvalidRequest;
  std::optional<CqeStatus> status;
  switch (refusal_) {
    case Verdict::AccessError:
      code = NakCode::RemoteAccess;
      event = Event::QpAccessError;
      break;
    case Verdict::WriteWithImmediateDenied:
      code = NakCode::RemoteAccess;
      status = CqeStatus::LocalAccess;
      break;
    case Verdict::InvalidationDenied:
      code = NakCode::RemoteAccess;
      status = CqeStatus::MwBind;
      break;
    case Verdict::NoSuchSrq:
      event = Event::InvalidXrcHeader;
      break;
    case Verdict::ForeignSrq:
      event = Event::XrcDomainViolation;
      break;
    case Verdict::ReceiveTooShort:
      status = CqeStatus::LocalLength;
      break;
    case Verdict::ReceiveInaccessible:
      code = NakCode::RemoteOperation;
      status = CqeStatus::LocalProtection;
      break;
    default:
      break;
  }
  if (code == NakCode::RemoteAccess) endpoint_.count(Counter::RequestsDenied);
  if (status)
    endpoint_.complete_receive_in_error(*status, reason_);
  else
    endpoint_.raise(event);
  if (endpoint_.service != Service::Uc) send_answer(wire, syndrome_of(code), expected_);
  endpoint_.fail(reason_);
}

}  // namespace hnsx::engine
