// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/congestion/destination.hpp"

#include "os/random.h"
#include "os/timer.h"

namespace hnsx::engine {
namespace {

constexpr u64 kMillisecond = 1'000'000;

// A grant is what the path carries in this time, so that a QP waits little for its turn on a slow
// link, and sends whole GSO batches on a fast one.
constexpr u64 kQuantumTime = 2 * kMillisecond;
constexpr u32 kLargestQuantum = 32;
// Each grant asks for an ACK, and a window needs several to keep the path full.
constexpr u32 kQuantaPerWindow = 4;
constexpr u32 kShortestReadPiece = 16;  // if there is room
constexpr u32 kLongestReadPiece = 256;

// A sender that is late may catch up by this much.
constexpr u64 kPacingSlack = kMillisecond;
// So little in flight is no burst, and the round-trip time may be out of date.
constexpr u64 kUnpaced = 16 << 10;
constexpr u32 kEthernetMtu = 1500;
constexpr u32 kLargestSegment = 9000;

constexpr u8 kLossesThatEndReordering = 16;
constexpr u64 kFirstEcnProbeInterval = 100 * kMillisecond;
constexpr u8 kMostEcnProbeDoublings = 10;

}  // namespace

Destination::Destination(const Key& peer, Counters& counters)
    : key(peer),
      counters_(counters),
      jitter_(hnsx_random()),
      probe_delay_(RoundTrip::kFirstProbeDelay + jitter_for(RoundTrip::kFirstProbeDelay)) {}

[[gnu::noinline]] Grant Destination::acquire(WindowShare& share, const Report& report,
                                             const Demand& demand) {
  const os::SpinGuard guard(lock_);
  take_report_locked(share, report);
  if (in_flight_ < kUnpaced) next_send_at_ = 0;
  if (demand.urgent) waiters_.join_at_front(share);

  const u32 room = room_locked(demand.packet);
  if (room == 0) note_limited_locked(report.now);
  const bool first = waiters_.lets_in(share);
  if (!first || room == 0 || report.now < next_send_at_) {
    waiters_.join(share);
    if (first) awaited_packet_ = demand.packet;
    wake_next_locked(share);
    return {0, {}, first && room != 0 ? next_send_at_ : 0};
  }

  // A READ goes in pieces, of which few may be outstanding. Together they must fill the window,
  // even if every other one is the short end of a message.
  const u32 quantum = quantum_locked(demand.packet);
  const u32 most =
      demand.pieces == 0
          ? quantum
          : std::clamp<u32>(2 * algorithm_.window() / demand.packet / demand.pieces,
                            std::max(2 * quantum, kShortestReadPiece), kLongestReadPiece);
  const u32 packets = std::min(room, most);
  share.in_flight += packets * demand.packet;
  in_flight_ += u64{packets} * demand.packet;
  // READs may run out of requests just short of the window. A larger one gives longer pieces.
  if (demand.pieces != 0 && 2 * in_flight_ > algorithm_.window()) note_limited_locked(report.now);
  waiters_.leave(share);
  wake_next_locked(share);
  return {packets, marking_locked(report.now, demand.pieces == 0 && in_flight_ > kUnpaced), 0};
}

[[gnu::noinline]] void Destination::end_turn(WindowShare& share, const Report& report) {
  const os::SpinGuard guard(lock_);
  take_report_locked(share, report);
  waiters_.end_turn(share);
  wake_next_locked(share);
}

void Destination::leave(WindowShare& share) {
  const os::SpinGuard guard(lock_);
  in_flight_ -= std::exchange(share.in_flight, 0);
  waiters_.leave(share);
  wake_next_locked(share);
}

void Destination::take_report_locked(WindowShare& share, const Report& report) {
  lock_.assert_held();
  in_flight_ = in_flight_ - std::exchange(share.in_flight, report.in_flight) + report.in_flight;
  if (report.heard) last_heard_.store(report.now, std::memory_order_relaxed);

  if (report.sent != 0) {
    // Paced a little faster than the window, so that the window is what limits; while that
    // doubles, twice as fast.
    const u64 window = algorithm_.window();
    const u64 per_round_trip = algorithm_.is_doubling() ? 2 * window : window + window / 4;
    next_send_at_ = std::max(next_send_at_, report.now - kPacingSlack) +
                    report.sent * round_trip_.lasting() / per_round_trip;
    if (algorithm_.in_slow_start() && 2 * in_flight_ > window) note_limited_locked(report.now);
  }

  // A reduced window does not grow until the loss is repaired, except back to where it was.
  const bool may_grow = !report.recovering || algorithm_.in_slow_start();
  if (report.delivered != 0 && may_grow && report.now <= limited_until_) {
    const u32 segment =
        std::clamp(link_mtu_.load(std::memory_order_relaxed), kEthernetMtu, kLargestSegment);
    const u64 before = algorithm_.window();
    algorithm_.on_delivery({report.now, report.delivered, round_trip_.smoothed(),
                            round_trip_.least(), segment, round_trip_.shows_a_queue()});
    trace_window_locked("growth", before);
  }
}

inline void Destination::trace_window_locked(const char* cause, u64 before) const {
  if (algorithm_.window() != before)
    HNSX_TRACE(window, counters_.device(), key.address.data(), cause, algorithm_.window(),
               in_flight_, round_trip_.smoothed());
}

// In packets. A power of two, so that whole grants make up a turn.
u32 Destination::quantum_locked(u32 packet) const {
  lock_.assert_held();
  const u64 window = algorithm_.window();
  const u64 bytes =
      window * kQuantumTime / std::max(round_trip_.smoothed(), kQuantaPerWindow * kQuantumTime);
  return std::bit_floor(std::clamp<u32>(bytes / packet, 1, kLargestQuantum));
}

// In packets; none until there is room for a quantum.
u32 Destination::room_locked(u32 packet) const {
  lock_.assert_held();
  const u64 window = std::max<u64>(algorithm_.window(), packet);
  const u32 room = (window - std::min(window, in_flight_)) / packet;
  return room >= quantum_locked(packet) ? room : 0;
}

void Destination::note_limited_locked(u64 now) {
  lock_.assert_held();
  if (now > limited_until_) algorithm_.on_idle();
  limited_until_ = now + round_trip_.probe_delay();
}

// If the packet size is a guess and too large, the next report corrects it: with nothing in flight
// there is room for any.
void Destination::wake_next_locked(const WindowShare& running) {
  lock_.assert_held();
  if (waiters_.empty()) return;
  if (room_locked(awaited_packet_ != 0 ? awaited_packet_ : kEthernetMtu) != 0)
    waiters_.wake_first(&running);
}

// ECN towards a peer that ignores it would turn drops into marks that nobody sees. So one burst
// goes out marked as congested, and only a peer that answers with a CNP gets ECN-capable packets.
Ecn Destination::marking_locked(u64 now, bool bulk) {
  lock_.assert_held();
  if (answers_ecn_) return Ecn::Capable;
  if (!bulk ||
      (ecn_probed_at_ != 0 && now - ecn_probed_at_ < kFirstEcnProbeInterval << ecn_probes_))
    return Ecn::NotCapable;
  if (ecn_probed_at_ != 0 && ecn_probes_ < kMostEcnProbeDoublings) ecn_probes_++;
  ecn_probed_at_ = now;
  return Ecn::Congested;
}

void Destination::on_round_trip(u64 sample, u64 now) {
  const os::SpinGuard guard(lock_);
  round_trip_.add_sample(sample, now);
  set_probe_delay_locked(round_trip_.probe_delay());
  least_round_trip_.store(round_trip_.least(), std::memory_order_relaxed);
  latest_round_trip_.store(round_trip_.latest(), std::memory_order_relaxed);
  newest_delivery_.store(std::max(newest_delivery(), now - sample), std::memory_order_relaxed);
}

void Destination::set_probe_delay_locked(u64 delay) {
  lock_.assert_held();
  delay += jitter_for(delay);
  probe_delay_.store(delay, std::memory_order_relaxed);
  stretched_probe_delay_.store(round_trip_.stretch(delay), std::memory_order_relaxed);
}

// Stretched further, it would put off the timeouts too, and with them the report of a dead peer.
u64 Destination::probe_delay(u64 timeout) const {
  return std::max(probe_delay_.load(std::memory_order_relaxed),
                  std::min(stretched_probe_delay_.load(std::memory_order_relaxed), timeout / 2));
}

void Destination::doubt_round_trip() {
  const os::SpinGuard guard(lock_);
  least_round_trip_.store(0, std::memory_order_relaxed);
  latest_round_trip_.store(0, std::memory_order_relaxed);
}

void Destination::guess_round_trip(u64 guess) {
  const os::SpinGuard guard(lock_);
  if (round_trip_.is_known()) return;
  set_probe_delay_locked(
      std::clamp(4 * guess, RoundTrip::kLeastProbeDelay, RoundTrip::kFirstProbeDelay));
}

void Destination::on_needless_resend(u64 elapsed) {
  const os::SpinGuard guard(lock_);
  round_trip_.add_needless_resend(elapsed);
  set_probe_delay_locked(round_trip_.probe_delay());
}

// Packets that left before the last reduction met the congestion that it has already answered.
void Destination::reduce_locked(u64 sent_at, u64 now, const Mark& mark) {
  lock_.assert_held();
  if (std::min(sent_at, now - round_trip_.smoothed()) <= reduced_at_) {
    reasons_++;
    return;
  }
  before_reduction_ = algorithm_;
  algorithm_.on_congestion(mark);
  trace_window_locked("congestion", before_reduction_.window());
  reduced_at_ = now;
  reasons_ = 1;
  reductions_++;
  counters_.count(hw::Counter::CongestionEvents);
}

u8 Destination::on_loss(u64 sent_at, u64 now) {
  const os::SpinGuard guard(lock_);
  reduce_locked(sent_at, now);
  if (++losses_since_reordering_ == kLossesThatEndReordering)
    reordering_delay_.store(0, std::memory_order_relaxed);
  return reductions_;
}

void Destination::on_reordering(std::optional<u8> reduction, u64 late) {
  const os::SpinGuard guard(lock_);
  losses_since_reordering_ = 0;
  reordering_delay_.store(std::min(std::max(reordering_delay(), 2 * late), round_trip_.smoothed()),
                          std::memory_order_relaxed);
  if (reduction != reductions_ || reasons_ == 0 || --reasons_ != 0) return;
  trace_window_locked("undo", std::exchange(algorithm_, before_reduction_).window());
  reduced_at_ = 0;
}

// If the peer's other QPs are answering, the path works and only this QP's peer may be gone.
void Destination::on_timeout(u64 waited_since, u64 now) {
  const os::SpinGuard guard(lock_);
  if (!round_trip_.is_known()) return;  // the path may just be long
  const bool silent = last_heard() <= waited_since;
  if (!silent || algorithm_.window() > Cubic::kLeastWindow) reduce_locked(waited_since, now);
  const u64 before = algorithm_.window();
  if (silent) algorithm_.on_timeout();
  trace_window_locked("timeout", before);
}

void Destination::on_icmp_error(const IcmpEvidence& evidence) {
  const os::SpinGuard guard(lock_);
  icmp_ = evidence;
}

// The last error may be about another QP's packet. It then holds for this one if the hop is too
// narrow for it too, or if the peer has answered nobody since.
hw::Reason Destination::explain(const Silence& silence) {
  constexpr u32 kLeastHeaders = 20 + 8 + 12 + 4;  // IPv4, UDP, BTH and ICRC
  const os::SpinGuard guard(lock_);
  const bool holds_for_others = icmp_.reason == hw::Reason::HopTooNarrow
                                    ? silence.path_mtu + kLeastHeaders > icmp_.mtu
                                    : last_heard() < icmp_.time;
  if (icmp_.time > silence.since && (icmp_.dest_qpn == silence.dest_qpn || holds_for_others))
    return icmp_.reason;
  return last_heard() > silence.last_attempt ? hw::Reason::PeerQpSilent : hw::Reason::PeerSilent;
}

void Destination::on_congestion_mark(u64 now) {
  const os::SpinGuard guard(lock_);
  take_mark_locked(now);
}

void Destination::on_cnp(u64 now) {
  const os::SpinGuard guard(lock_);
  answers_ecn_ = true;
  // The answer to our own mark says nothing of the path.
  if (now - ecn_probed_at_ > round_trip_.probe_delay() && round_trip_.is_known())
    take_mark_locked(now);
}

void Destination::take_mark_locked(u64 now) {
  lock_.assert_held();
  reduce_locked(now, now, {round_trip_.lasting(), round_trip_.least()});
}

void Destination::on_turn(const TurnTotals& totals) {
  if (totals.batches + totals.resent == 0 && allows_batches()) return;
  const os::SpinGuard guard(lock_);
  if (batches_.add(totals, hnsx_now())) counters_.count(hw::Counter::GsoFallbacks);
  allows_batches_.store(batches_.allows_batches(), std::memory_order_relaxed);
}

}  // namespace hnsx::engine
