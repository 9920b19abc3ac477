// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How a requester recovers from loss and silence, with nothing but standard ACKs and NAKs.
//
// A NAK names only the first missing packet, and does not say whether the peer has kept those after
// it. So that packet alone is sent again, and the answer decides:
//
//   an ACK or NAK further on   the peer keeps early packets; repair the next gap, twice as widely
//   an ACK of just that packet it has nothing more; go back, and send all the rest again
//   an answer that is too soon the packet was only late; undo the reduction of the window
//
// Responses that come early are kept at this end, so a gap among them is known exactly.
#include "engine/transport/requester.hpp"
#include "os/timer.h"

namespace hnsx::engine {

using namespace hw;

namespace {

constexpr u64 kMicrosecond = 1000;
// One unanswered probe may be a busy peer. After this many, the packets count as lost.
constexpr u32 kProbesBeforeLoss = 2;
// So much of a gap goes at once, in the place of the lost packets, though the window is full.
constexpr u32 kFreeRepair = 4;
constexpr u32 kFreeReadRepair = 64;  // those are known to be lost, each of them

}  // namespace

u32 Requester::packets_in_flight() const {
  const u64 gone = std::min(unacknowledged_ + std::max(executed_, departed_), next_);
  const u64 repaired = repair_.first() + repair_.sent;
  return next_ - gone + std::min<u64>(repair_.sent, repaired - std::min(repaired, unacknowledged_));
}

Report Requester::take_report(u64 now, u32 sent) {
  const u32 mtu = endpoint_.settings.mtu;
  return {now,
          packets_in_flight() * mtu,
          sent * mtu,
          std::exchange(delivered_, 0) * mtu,
          std::exchange(delivered_in_recovery_, false),
          std::exchange(heard_, false)};
}

void Requester::stop() {
  if (destination && (share_.in_flight != 0 || share_.is_waiting())) destination->leave(share_);
}

bool Requester::has_gap() const {
  return (executed_ != 0 || nak_) && next_ > unacknowledged_ && covered_ == 0;
}

void Requester::repair(Turn& turn) {
  if (unacknowledged_ >= repair_.end) {
    if (!has_gap()) return;
    // Inside the device a gap is never reordering, and sending again costs nobody else.
    if (!destination) return rewind();
    begin_repair(turn.now);
  }
  if (repair_.sent == 0) {
    if (turn.now < repair_due()) return;
    if (recovering_ == 0) repair_.reduction = report_loss(turn.now);
    repair_.waited = (turn.now - repair_.time) / kMicrosecond;
    repair_.time = turn.now;
    repair_.beyond = next_ - repair_.end;
    timed_ = probed_at_ = 0;
    timer_.stop();
    turn.credit = std::min<u32>(repair_.span, executed_ != 0 ? kFreeReadRepair : kFreeRepair);
    turn.wire.has_room();
  }

  u64 next = std::max(repair_.first() + repair_.sent, unacknowledged_);
  while (next < repair_.end && !turn.budget.spent()) {
    SendWork& work = work_at(next);
    if (!work.ok() || (turn.credit == 0 && !take_credit(turn, work, repair_.end - next, true)))
      break;
    const u64 from = std::exchange(next, send(work, next, repair_.end, turn));
    if (next == from) break;
    // A READ request may have to ask for more than the gap.
    const u32 extra = next - std::min(next, repair_.end);
    repair_.end += extra;
    repair_.span += extra;
    repair_.beyond -= std::min<u32>(repair_.beyond, extra);
    repair_.sent = next - repair_.first();
  }
}

// On a path that reorders, a first gap is given time to fill by itself.
u64 Requester::repair_due() const {
  return repair_.time + (repair_.follows_loss ? 0 : destination->reordering_delay());
}

[[gnu::noinline]] void Requester::begin_repair(u64 now) {
  u32 span = executed_ == 0 ? 1 : std::min(executed_, nearest_early_ ? nearest_early_ : executed_);
  // Each gap takes a round trip. Where one flight has many, wider repairs cover them in a few.
  const bool follows_loss = repair_.confirmed && unacknowledged_ < repair_.end + repair_.beyond;
  if (follows_loss)
    span = std::max<u32>(span, repair_.span * (unacknowledged_ == repair_.end ? 4 : 2));
  span = std::min<u64>(span, next_ - unacknowledged_);
  repair_ = {.end = unacknowledged_ + span,
             .time = now,
             .span = static_cast<u16>(span),
             .reduction = {},
             .follows_loss = follows_loss};
}

// How long a repair must at least take to be answered. The first of a flight meets the queue that
// the last sample did, less what has drained since the gap stopped us. Later ones may meet none.
u64 Requester::soonest_answer() const {
  const u64 least = destination->least_round_trip();
  const u64 latest = repair_.follows_loss ? 0 : destination->latest_round_trip();
  return std::max(least - least / 8,
                  (latest - std::min(latest, repair_.waited * kMicrosecond)) / 2);
}

// After an answer that may have moved unacknowledged_.
void Requester::judge_repair(bool by_plain_ack) {
  if (repair_.span == 0 || unacknowledged_ <= repair_.first()) return;
  const u64 flight_end = repair_.end + repair_.beyond;
  if (!repair_.confirmed) {
    const u64 elapsed = hnsx_now() - repair_.time;
    // A late request would have brought on those that overtook it.
    const bool stops_short = unacknowledged_ == repair_.end && next_ > repair_.end &&
                             !work_at(unacknowledged_).expects_response();
    if (repair_.sent == 0 || (elapsed < soonest_answer() && !stops_short)) {
      if (repair_.sent != 0) destination->doubt_round_trip();
      destination->on_reordering(repair_.reduction, elapsed + repair_.waited * kMicrosecond);
      if (repair_.reduction) recovering_ = 0;
      repair_ = {};
      return;
    }
    // The repair has arrived, so all that was sent before it has arrived too, or is lost.
    repair_.confirmed = true;
    departed_ = flight_end - std::min(flight_end, unacknowledged_);
  }
  if (unacknowledged_ >= flight_end) {
    repair_ = {};
  } else if (by_plain_ack && unacknowledged_ == repair_.end) {
    rewind();
  } else if (by_plain_ack && unacknowledged_ > repair_.end) {
    nak_ = true;
  }
}

u8 Requester::report_loss(u64 now) {
  recovering_ = highest_ - unacknowledged_;
  return destination->on_loss(timer_.is_running() ? timer_.started() : now, now);
}

// For a packet that is outstanding.
SendWork& Requester::work_at(u64 sequence) const {
  SendWork* work = endpoint_.sq.oldest();
  while (work->end <= sequence) work = work->next;
  return *work;
}

// Sends one packet again, or one request, whatever the window.
void Requester::resend(u64 sequence, Turn& turn) {
  SendWork& work = work_at(sequence);
  turn.wire.has_room();
  // An answer could now be to either copy, so it gives no sample. A second answer will.
  timed_ = 0;
  probed_at_ = turn.now;
  turn.credit = 1;
  const u64 end = work.ok() ? send(work, sequence, sequence + 1, turn) : sequence;
  turn.credit = 0;
  // After a timeout the rest follows from here.
  if (sequence != next_) return;
  next_ = end;
  if (next_ == work.end) current_ = work.next;
}

void Requester::rewind() {
  next_ = unacknowledged_;
  current_ = endpoint_.sq.oldest();
  departed_ = covered_ = timed_ = 0;
  nak_ = false;
  repair_ = {};
  timer_.stop();
}

[[gnu::noinline]] void Requester::wait_for_receive(u8 rnr_code) {
  // The peer chose the delay, and only its end or an acknowledgement cuts it short.
  if (wait_ == Wait::Rnr) return;
  const u8 retries = endpoint_.settings.rnr_retries;
  if (retries != kEndlessRnrRetries && rnr_retries_used_++ >= retries)
    return give_up(CqeStatus::RnrRetryExceeded, Reason::PeerHasNoReceive);
  endpoint_.trouble.recurring = Reason::PeerHasNoReceive;
  rewind();
  // The gaps that follow are the peer's doing, not the network's.
  recovering_ = highest_ - unacknowledged_;
  after_rnr_ = true;
  wait_ = Wait::Rnr;
  departure_ = Departure::Assumed;
  timer_.reset();
  timer_.start(hnsx_now() + rnr_delay(rnr_code));
}

RetryTimer::Periods Requester::periods() const {
  const u8 code = endpoint_.settings.timeout;
  const u64 timeout = code == 0 ? 0 : ack_timeout(code);
  if (!destination || wait_ != Wait::Answer) return {timeout, 0};
  return {timeout, destination->probe_delay(timeout), destination->jitter_for(timeout)};
}

void Requester::check_departure(Wire& wire) {
  if (awaits_drain() && wire.has_drained()) departure_ = Departure::Known;
}

void Requester::check_timer(Turn& turn) {
  if (wait_ == Wait::Rnr) {
    if (turn.now < timer_.started()) return;
    wait_ = Wait::Answer;
    return timer_.stop();
  }

  const RetryTimer::Due due = timer_.due(periods(), turn.now);
  if (due == RetryTimer::Due::Nothing) return;
  if (wait_ == Wait::Window) {
    // Nothing of this QP's is in flight. If the whole peer is silent, the window will stay shut,
    // and the QP must find out for itself whether its own peer is there.
    if (destination->last_heard() <= timer_.started()) turn.credit = 1;
    turn.is_forced = turn.credit != 0;
    return timer_.stop();
  }
  // Time in this host's own queue is not the peer's silence.
  if (departure_ == Departure::Assumed && !turn.wire.has_drained()) {
    departure_ = Departure::Awaited;
    return timer_.stop();
  }
  departure_ = Departure::Assumed;
  due == RetryTimer::Due::Probe ? probe(turn) : time_out(turn);
}

// The newest packet brings an ACK of everything, or shows the peer a gap. The oldest fills a gap
// that the peer has reported already, or whose report was lost.
[[gnu::cold, gnu::noinline]] void Requester::probe(Turn& turn) {
  endpoint_.count(Counter::TailProbes);
  timer_.count_probe();
  const bool overtaken = destination->newest_delivery() > timer_.started();
  const bool lost = overtaken || timer_.probes() == kProbesBeforeLoss;
  if (lost) departed_ = next_ - unacknowledged_;
  if (lost && recovering_ == 0 && destination->has_round_trip()) report_loss(turn.now);
  // A repair has been lost in its turn. Once the probe is answered, repairs start again from there.
  const bool repair_is_lost = repair_.confirmed && unacknowledged_ < repair_.end;
  covered_ = 0;
  if (repair_is_lost) {
    report_loss(turn.now);
    repair_ = {.end = unacknowledged_ + 1,
               .time = turn.now,
               .span = 1,
               .sent = 1,
               .beyond = static_cast<u16>(next_ - unacknowledged_ - 1),
               .reduction = {},
               .follows_loss = true};
  }

  const SendWork& work = work_at(next_ - 1);
  const u64 newest = work.expects_response() ? start_of_repeat(work, next_ - 1) : next_ - 1;
  const bool again = timer_.probes() > 1;
  const bool oldest = again || has_gap() || repair_is_lost;
  if (oldest) resend(unacknowledged_, turn);
  if (!oldest || (again && newest > unacknowledged_)) resend(newest, turn);
}

[[gnu::cold, gnu::noinline]] void Requester::time_out(Turn& turn) {
  endpoint_.count(Counter::AckTimeouts);
  if (timer_.timeouts() >= endpoint_.settings.retries)
    return give_up(CqeStatus::RetryExceeded, explain_silence(turn.now));
  if (destination) destination->on_timeout(timer_.started(), turn.now);
  recovering_ = highest_ - unacknowledged_;
  rewind();
  timer_.count_timeout();
  resend(unacknowledged_, turn);
  if (destination && timer_.timeouts() == endpoint_.settings.retries) send_small_probe(turn);
}

// Beside the last retry of a large packet: an empty WRITE that the peer takes for a duplicate, and
// acknowledges. That tells a hop that drops large packets in silence from a peer that is gone.
void Requester::send_small_probe(Turn& turn) {
  constexpr u32 kLarge = 512;
  const SendWork* const work = endpoint_.sq.oldest();
  if (!endpoint_.can_send() || std::min(work->length, endpoint_.settings.mtu) < kLarge) return;
  Header header = header_for(*work, unacknowledged_ - 1);
  header.operation = Operation::Write;
  header.ack_request = true;
  header.address = header.dma_length = header.rkey = 0;
  Cursor nothing;
  turn.wire.send(header, nothing);
  sent_small_probe_ = true;
}

// What this host has seen for itself counts most, and then what ICMP says.
Reason Requester::explain_silence(u64 now) const {
  const Settings& settings = endpoint_.settings;
  const Reason seen = endpoint_.evidence;
  if (seen != Reason::None && seen != Reason::LargePacketsLost) return seen;
  if (!destination) return Reason::PeerQpSilent;

  const u64 longest =
      (settings.retries + 1) * RetryTimer::kLongestStretch * ack_timeout(settings.timeout);
  const Reason told = destination->explain(
      {settings.dest_qpn, settings.mtu, now - std::min(now, longest), timer_.started()});
  const bool is_a_guess = told == Reason::PeerSilent || told == Reason::PeerQpSilent;
  return is_a_guess && seen != Reason::None ? seen : told;
}

u64 Requester::set_timer(const Turn& turn) {
  if (wait_ == Wait::Rnr) return timer_.started();
  const Wait wait = next_ > unacknowledged_ ? Wait::Answer : Wait::Window;
  const bool is_timed = wait == Wait::Answer ? !awaits_drain() : turn.window_is_shut;
  if (std::exchange(wait_, wait) != wait || !is_timed) timer_.stop();
  if (is_timed && !timer_.is_running()) timer_.start(turn.now);

  const bool awaits_reordering = unacknowledged_ < repair_.end && repair_.sent == 0;
  u64 deadline = is_timed ? timer_.deadline(periods()) : 0;
  for (const u64 time : {turn.retry_at, awaits_reordering ? repair_due() : 0})
    if (time != 0 && (deadline == 0 || time < deadline)) deadline = time;
  return deadline;
}

}  // namespace hnsx::engine
