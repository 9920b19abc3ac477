// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The requester's transmit path: from work to packets.
#include "engine/transport/requester.hpp"

#include "engine/transport/psn.hpp"
#include "os/timer.h"

namespace hnsx::engine {

using namespace hw;

namespace {

struct Meaning {
  Operation operation = Operation::Send;
  OpcodeSuffix suffix = OpcodeSuffix::None;
};

constexpr auto kMeaningByOpcode = [] {
  std::array<Meaning, WQE_OPCODE.max + 1> meanings{};
  const auto set = [&](WqeOpcode opcode, Meaning meaning) {
    meanings[static_cast<u8>(opcode)] = meaning;
  };
  set(WqeOpcode::SendWithInv, {Operation::Send, OpcodeSuffix::Invalidate});
  set(WqeOpcode::SendWithImm, {Operation::Send, OpcodeSuffix::Immediate});
  set(WqeOpcode::Write, {Operation::Write});
  set(WqeOpcode::WriteWithImm, {Operation::Write, OpcodeSuffix::Immediate});
  set(WqeOpcode::Read, {Operation::Read});
  set(WqeOpcode::AtomicWrite, {Operation::AtomicWrite});
  set(WqeOpcode::Flush, {Operation::Flush});
  set(WqeOpcode::CompareSwap, {Operation::CompareSwap});
  set(WqeOpcode::FetchAdd, {Operation::FetchAdd});
  return meanings;
}();

Meaning meaning_of(const SendWork& work) {
  return kMeaningByOpcode[static_cast<u8>(work.opcode())];
}

// Of work that is local: the key that it changes.
u32 key_changed_by(const SendWork& work) {
  static_assert(std::is_same_v<decltype(BIND_NEW_RKEY), decltype(WQE_INV_KEY)>);
  return work.opcode() == WqeOpcode::FastRegister ? hr_reg_read(work.wqe, RC_WQE_RKEY)
                                                  : hr_reg_read(work.wqe, WQE_INV_KEY);
}

}  // namespace

void Requester::start_at(u32 psn) { unacknowledged_ = next_ = highest_ = first_sequence(psn); }

void Requester::restart() {
  unacknowledged_ = next_ = highest_;
  current_ = nullptr;
}

u32 Requester::next_psn() const { return next_ & kPsnMask; }

void Requester::report(Qpc& qpc) const {
  constexpr u64 kMicrosecond = 1000;
  const u32 mtu = endpoint_.settings.mtu;
  const u64 window = destination ? destination->window() : kFixedWindow * mtu;
  hr_reg_write(qpc, QPCEX_WINDOW, std::min(window, QPCEX_WINDOW.max));
  if (destination)
    hr_reg_write(qpc, QPCEX_ROUND_TRIP,
                 div_round_up(destination->smoothed_round_trip(), kMicrosecond));
  hr_reg_write(qpc, QPCEX_IN_FLIGHT, endpoint_.can_send() ? bytes_in_flight() : 0);
  hr_reg_write(qpc, QPCEX_RETRANSMISSIONS, retransmissions_);

  Reason held_up_by = after_rnr_ ? Reason::PeerHasNoReceive : endpoint_.evidence;
  if (timer_.timeouts() != 0) held_up_by = explain_silence(hnsx_now());
  if (endpoint_.can_send() && endpoint_.sq.oldest())
    hr_reg_write(qpc, QPCEX_HELD_UP_BY, held_up_by);
}

// Of payload that has been sent or asked for, and is not acknowledged.
u32 Requester::bytes_in_flight() const {
  const u64 mtu = endpoint_.settings.mtu;
  u64 bytes = 0;
  for (const SendWork* work = endpoint_.sq.oldest(); work && work->first < highest_;
       work = work->next) {
    const auto bytes_before = [&](u64 sequence) {
      return std::min<u64>(work->length, (std::max(sequence, work->first) - work->first) * mtu);
    };
    bytes += bytes_before(highest_) - bytes_before(unacknowledged_);
  }
  return bytes;
}

[[gnu::flatten, gnu::noinline]] u64 Requester::transmit(Wire& wire, Budget& budget) {
  Turn turn{wire, budget, is_reliable() ? hnsx_now() : 0};
  if (is_reliable() && !waits_for_page()) {
    timer_.set_suspended(false, turn.now);
    check_timer(turn);
  }
  if (endpoint_.can_send() && wait_ != Wait::Rnr) {
    if (is_reliable() && !waits_for_page()) repair(turn);
    if (!waits_for_page()) send_new_packets(turn);
    retire();
  }
  if (!is_reliable() || !endpoint_.can_send()) return 0;
  if (waits_for_page()) [[unlikely]]
    return pause_for_page(turn);
  if (destination) destination->end_turn(share_, take_report(turn.now, turn.sent));
  return set_timer(turn);
}

// The wait is not the peer's silence, and may be long. So the timer pauses, and the window is left
// to the other QPs, though no ACK may come for the last packets.
[[gnu::noinline]] u64 Requester::pause_for_page(const Turn& turn) {
  departed_ = next_ - unacknowledged_;
  timed_ = 0;
  if (wait_ != Wait::Rnr) timer_.set_suspended(true, turn.now);
  if (destination) destination->end_turn(share_, take_report(turn.now, turn.sent));
  stop();
  return 0;
}

[[gnu::flatten, gnu::noinline]] void Requester::send_new_packets(Turn& turn) {
  // After a probe or a timeout, nothing more goes until there is an answer.
  const bool silent = next_ > unacknowledged_ && (timer_.probes() != 0 || timer_.timeouts() != 0);
  if (silent || awaits_drain()) return;
  while (!turn.budget.spent()) {
    if (!is_reliable() && next_ > unacknowledged_ && turn.wire.has_drained()) progress_to(next_);
    if (!endpoint_.can_send()) return;
    if (current_ == nullptr) current_ = admit();
    if (current_ == nullptr || !current_->ok() || !start(*current_, turn.budget)) return;
    if (after_rnr_ && current_ != endpoint_.sq.oldest()) return;
    if (next_ < current_->end && !advance(*current_, turn)) return;
    if (next_ == current_->end) current_ = current_->next;
  }
}

SendWork* Requester::admit() {
  if (!endpoint_.may_start_work()) return nullptr;
  const SendWork* const previous = endpoint_.sq.newest();
  SendWork* work = endpoint_.sq.fetch();
  if (work == nullptr) return nullptr;
  work->end = work->first = previous ? previous->end : highest_;
  if (!work->is_local()) work->end += packets_for(work->length, endpoint_.settings.mtu);
  return work;
}

bool Requester::may_start(const SendWork& work) const {
  if (!endpoint_.may_start_work() || (work.is_fenced() && fence_ > unacknowledged_)) return false;
  if (!work.is_local()) return true;
  // Earlier work may yet be sent again, and must then find its key.
  const u32 key = key_changed_by(work);
  for (const SendWork* earlier = endpoint_.sq.oldest(); earlier != &work; earlier = earlier->next)
    if (earlier->uses_region_of(key)) return false;
  return true;
}

// False if the work has to wait, or has failed.
bool Requester::start(SendWork& work, Budget& budget) {
  if (work.started) return true;
  if (!may_start(work)) return false;
  work.started = true;
  if (work.expects_response()) fence_ = work.end;
  if (!work.is_local()) return true;
  budget.spend(1);
  execute_locally(work);
  return work.ok();
}

[[gnu::noinline]] void Requester::execute_locally(SendWork& work) const {
  const Domain& domain = endpoint_.domain;
  const u32 key = key_changed_by(work);
  const auto change = [&](Region& region) {
    if (work.opcode() == WqeOpcode::BindWindow) return region.bind(work.wqe, domain);
    if (work.opcode() == WqeOpcode::LocalInvalidate)
      return region.invalidate(key, Side::Local, domain);
    return domain.privileged && region.fast_register(work.wqe);
  };
  Region* const region = domain.find(key);
  if (!region || !change(*region)) work.fail(CqeStatus::MwBind, Reason::KeyChangeRefused);
}

// Sends the packet at next_, or a run or a request that begins there. False if it cannot.
bool Requester::advance(SendWork& work, Turn& turn) {
  const bool is_new = next_ == highest_;
  if (is_new && work.expects_response() &&
      static_cast<u8>(requests_sent_ - requests_answered_) >= endpoint_.settings.max_reads)
    return false;
  const u64 limit =
      std::min(work.end, unacknowledged_ + (has_gap() ? kMaxEarlyPackets : kMostOutstanding));
  if (next_ >= limit || !take_credit(turn, work, limit - next_)) return false;

  const u64 from = next_;
  next_ = send(work, from, limit, turn);
  if (next_ == from) return false;
  highest_ = std::max(highest_, next_);
  if (is_new && work.expects_response()) request_ends_[requests_sent_++ % kMaxReads] = next_;

  // The first response to a READ is timed, or a packet that is the last of its burst.
  const bool asks = work.expects_response() || turn.credit == 0 || next_ == work.end;
  if (is_new && asks && timed_ == 0 && destination) {
    timed_ = (work.expects_response() ? from + 1 : next_) - unacknowledged_;
    timed_at_ = turn.now;
  }
  return true;
}

// A READ asks for all of a piece at once, so it does not make do with what is left of a grant.
bool Requester::take_credit(Turn& turn, const SendWork& work, u64 wanted, bool urgent) {
  const bool reads = work.expects_response();
  if (std::exchange(turn.is_forced, false) || turn.credit >= (reads ? wanted : 1)) return true;
  if (!turn.wire.has_room()) return false;

  if (!is_reliable()) {
    turn.credit = packets_for(turn.wire.longest_run(), endpoint_.settings.mtu);
  } else if (destination) {
    const Demand demand{endpoint_.settings.mtu, reads ? endpoint_.settings.max_reads : 0, urgent};
    const Grant grant =
        destination->acquire(share_, take_report(turn.now, std::exchange(turn.sent, 0)), demand);
    turn.credit = grant.packets;
    turn.ecn = grant.ecn;
    turn.retry_at = grant.retry_at;
    turn.window_is_shut = grant.packets == 0;
  } else {
    const u32 room = kFixedWindow - std::min(kFixedWindow, packets_in_flight());
    const u32 piece = std::min<u64>(wanted, kFixedReadPiece);
    turn.credit = !reads ? room : room >= piece ? piece : 0;
  }
  return turn.credit != 0;
}

u64 Requester::send(SendWork& work, u64 from, u64 limit, Turn& turn) {
  limit = std::min({limit, work.end, from + turn.credit});
  const u64 end = work.expects_response() ? send_request(work, from, limit, turn)
                                          : send_data(work, from, limit, turn);
  if (end == from) return from;
  if (from < highest_) [[unlikely]] {
    retransmissions_++;
    endpoint_.count(Counter::Retransmissions);
    HNSX_TRACE(retransmit, endpoint_.counters().device(), endpoint_.qpn, from & kPsnMask,
               end - from);
    if (next_ == unacknowledged_) covered_ = std::max<u16>(executed_, 1);
  }
  turn.credit -= std::min<u64>(turn.credit, end - from);
  turn.sent += end - from;
  return end;
}

Header Requester::header_for(const SendWork& work, u64 sequence) const {
  const u32 offset = (sequence - work.first) * endpoint_.settings.mtu;
  return {
      .operation = meaning_of(work).operation,
      .connection = endpoint_.service,
      .resent = sequence < highest_,
      .dest_qpn = endpoint_.settings.dest_qpn,
      .psn = static_cast<u32>(sequence) & kPsnMask,
      .srqn = hr_reg_read(work.wqe, RC_WQE_XRC_SRQN),
      .rkey = hr_reg_read(work.wqe, RC_WQE_RKEY),
      .dma_length = work.length - offset,
      .address = hr_reg_read(work.wqe, RC_WQE_VA) + offset,
  };
}

u64 Requester::send_data(SendWork& work, u64 from, u64 limit, Turn& turn) {
  const u32 mtu = endpoint_.settings.mtu;
  const u32 offset = (from - work.first) * mtu;

  Header header = header_for(work, from);
  header.length =
      std::min<u64>({work.length - offset, turn.wire.longest_run(header.resent, turn.budget),
                     (limit - from) * mtu});
  const u64 end = from + packets_for(header.length, mtu);
  turn.budget.spend(turn.wire.cost_of(header.length));
  header.ecn = header.resent ? Ecn::NotCapable : turn.ecn;
  header.first = offset == 0;
  header.last = end == work.end;
  // Whatever ends a burst asks, or the window could shut with no ACK on its way.
  header.ack_request = is_reliable() && (end == limit || turn.budget.spent() ||
                                         end / kAckInterval != from / kAckInterval);
  if (header.last) {
    header.suffix = meaning_of(work).suffix;
    header.immediate_or_key = hr_reg_read(work.wqe, WQE_IMMTDATA);
    const bool takes_receive =
        header.operation == Operation::Send || header.suffix != OpcodeSuffix::None;
    header.solicited = takes_receive && hr_reg_read(work.wqe, WQE_SE);
  }

  Cursor payload = work.payload(endpoint_.domain, offset);
  const bool taken = turn.wire.send(header, payload);
  // The next run then begins with the fault.
  if (payload.faulted() && turn.wire.sent_before_fault() != 0) [[unlikely]]
    return from + turn.wire.sent_before_fault() / mtu;
  return was_sent(work, taken, payload) ? end : from;
}

bool Requester::was_sent(SendWork& work, bool taken, const Cursor& payload) {
  if (!payload.faulted()) return taken && work.ok();
  if (!endpoint_.waits_for(payload, PageWait::Sends))
    work.fail(CqeStatus::LocalProtection, payload.reason());
  return false;
}

u64 Requester::end_of_request(u32 index) const {
  return unacknowledged_ + static_cast<u16>(request_ends_[index % kMaxReads] - unacknowledged_);
}

// Of the request that holds `sequence`: its first response that has not been taken. rxe ignores a
// repeat that begins before an earlier one did, so a response that a repeat had skipped could never
// be asked for again.
u64 Requester::start_of_repeat(const SendWork& work, u64 sequence) const {
  u64 start = std::max(work.first, unacknowledged_);
  for (u8 index = requests_answered_; end_of_request(index) <= sequence; index++)
    start = std::max(start, end_of_request(index));
  return start;
}

[[gnu::flatten, gnu::noinline]] u64 Requester::send_request(SendWork& work, u64 from, u64 limit,
                                                            Turn& turn) {
  // A repeat must lie within the request that it repeats. Unless the peer is known to have seen
  // that, it must also run to its end: the peer would take a part for a new, shorter request.
  u64 end = limit;
  if (from < highest_) {
    if (from != start_of_repeat(work, from)) return from;
    u8 index = requests_answered_;
    while (end_of_request(index) <= from) index++;
    const bool seen = from < unacknowledged_ + executed_;
    end = seen ? std::min(limit, end_of_request(index)) : end_of_request(index);
  }

  Header header = header_for(work, from);
  if (work.is_wide_atomic())
    header.operation = header.operation == Operation::FetchAdd ? Operation::WideFetchAdd
                                                               : Operation::WideCompareSwap;
  header.ack_request = true;
  // The responder copies this to its responses, whose marks we see for ourselves.
  if (destination && header.operation == Operation::Read) header.ecn = Ecn::Capable;
  header.dma_length = std::min<u64>(header.dma_length, (end - from) * endpoint_.settings.mtu);
  header.swap_add = hr_reg_read(work.wqe, RC_WQE_SWAP_ADD);
  header.compare = hr_reg_read(work.wqe, RC_WQE_COMPARE);

  if (header.operation == Operation::Flush) {
    header.dma_length = hr_reg_read(work.wqe, WQE_MSG_LEN);
    header.flush = hr_reg_read(work.wqe, FLUSH_SELECTIVITY) << kSelectivityShift |
                   hr_reg_read(work.wqe, FLUSH_PLACEMENT);
    // Only its silence shows that the peer wants the other ICRC.
    if (header.resent && from == unacknowledged_) flushes_as_rxe_ = !flushes_as_rxe_;
    header.rxe_icrc = flushes_as_rxe_ && endpoint_.service == Service::Rc;
  }

  if (is_wide(header.operation)) header.length = operand_bytes(header.operation, work.length);
  if (!work.fetches()) header.length = work.length;
  Cursor operands =
      work.fetches() ? Cursor({work.operands(), header.length}) : work.payload(endpoint_.domain, 0);
  turn.budget.spend(1);
  return was_sent(work, turn.wire.send(header, operands), operands) ? end : from;
}

}  // namespace hnsx::engine
