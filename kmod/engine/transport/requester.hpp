// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The sending half of a connection. On an unreliable one, a packet counts as acknowledged once it
// has left this host.
//
// requester.cpp makes packets of the work, completer.cpp takes in the answers, and recovery.cpp
// deals with loss and silence.
#pragma once

#include "engine/common/limits.hpp"
#include "engine/congestion/destination.hpp"
#include "engine/transport/endpoint.hpp"
#include "engine/transport/retry.hpp"
#include "engine/transport/wire.hpp"

namespace hnsx::engine {

// All under the QP's lock, and only while the endpoint can send, unless noted.
class Requester : os::NonMovable {
 public:
  Requester(Endpoint& endpoint, Wakeable& qp) : endpoint_(endpoint), share_(qp) {}

  void start_at(u32 psn);
  // On the way back from SQE, whose flush has taken all the work.
  void restart();
  u32 next_psn() const;
  // In any state. The fields of QPCEX_STATUS_EN that are the requester's.
  void report(hw::Qpc& qpc) const;

  // In any state. Whether transmit() would have anything to do.
  bool has_work() const {
    return !endpoint_.sq.idle() || share_.in_flight != 0 || share_.is_waiting();
  }
  // Sends until the work, the window, the wire or the budget runs out. Gives the time at which it
  // needs another turn even if nothing arrives; 0 for never.
  u64 transmit(Wire& wire, Budget& budget);
  void receive(const Header& header, Cursor& payload);

  // The PSN of the response that it can take next.
  u32 awaited_psn() const;
  // In any state. Whether that packet has been sent, and is not acknowledged.
  bool awaits(u32 psn) const;
  // The nearest response that has come early and is being kept, if there is one.
  void set_nearest_early(std::optional<u32> psn);
  // Its timer cannot start until the wire has drained, so the QP should add nothing.
  bool awaits_drain() const { return departure_ == Departure::Awaited; }
  // Before anything is sent in a turn.
  void check_departure(Wire& wire);

  // In any state. Gives back its part of the window, once it can no longer send.
  void stop();

  // Null for a QP whose packets stay inside the device.
  Destination* destination = nullptr;

 private:
  // In packets. With no destination the window is fixed.
  static constexpr u32 kFixedWindow = 128;
  static constexpr u32 kFixedReadPiece = 64;
  static constexpr u32 kAckInterval = 32;
  static constexpr u32 kMostOutstanding = 16384;

  // What lasts for one turn.
  struct Turn {
    Wire& wire;
    Budget& budget;
    const u64 now;
    u32 credit = 0;  // packets that may be sent without asking again
    Ecn ecn = Ecn::NotCapable;
    u32 sent = 0;  // packets, since the last report
    u64 retry_at = 0;
    bool window_is_shut = false;
    bool is_forced = false;  // the credit is for one packet that goes whatever the window
  };

  // The packets that are being sent again to fill a gap: [end - span, end).
  struct Repair {
    u64 first() const { return end - span; }

    u64 end = 0;
    u64 time = 0;    // when the gap was seen; then, when the first packet was sent again
    u32 waited = 0;  // microseconds from the one time to the other
    u16 span = 0;
    u16 sent = 0;
    u16 beyond = 0;               // how many packets after `end` had been sent by then
    std::optional<u8> reduction;  // of the window, if this loss has been reported
    bool follows_loss = false;    // an earlier gap of the same flight was one
    bool confirmed = false;       // the gap was a loss, not reordering
  };

  enum class Wait : u8 { Answer, Window, Rnr };
  // Whether the packets that the timer is for have left this host.
  enum class Departure : u8 { Assumed, Awaited, Known };

  bool is_reliable() const { return endpoint_.service != hw::Service::Uc; }
  bool waits_for_page() const {
    return endpoint_.paging.holds(PageWait::Sends | PageWait::Responses);
  }
  bool was_sent(SendWork& work, bool taken, const Cursor& payload);
  u64 pause_for_page(const Turn& turn);
  void send_new_packets(Turn& turn);
  SendWork* admit();
  bool may_start(const SendWork& work) const;
  bool start(SendWork& work, Budget& budget);
  void execute_locally(SendWork& work) const;
  bool advance(SendWork& work, Turn& turn);
  bool take_credit(Turn& turn, const SendWork& work, u64 wanted, bool urgent = false);
  // These give where the next packet is, which is `from` if none was sent.
  u64 send(SendWork& work, u64 from, u64 limit, Turn& turn);
  u64 send_data(SendWork& work, u64 from, u64 limit, Turn& turn);
  u64 send_request(SendWork& work, u64 from, u64 limit, Turn& turn);
  Header header_for(const SendWork& work, u64 sequence) const;
  u64 end_of_request(u32 index) const;
  u64 start_of_repeat(const SendWork& work, u64 sequence) const;

  bool acknowledge(u64 end);
  void progress_through_executed();
  void progress_to(u64 end);
  void retire();
  void receive_ack(const Header& header, u64 sequence);
  void receive_response(const Header& header, u64 sequence, Cursor& payload);
  void receive_stale(const Header& header);
  void give_up(hw::CqeStatus status, hw::Reason reason);

  u32 packets_in_flight() const;
  u32 bytes_in_flight() const;
  Report take_report(u64 now, u32 sent);
  bool has_gap() const;
  void repair(Turn& turn);
  u64 repair_due() const;
  u64 soonest_answer() const;
  void begin_repair(u64 now);
  void judge_repair(bool by_plain_ack);
  u8 report_loss(u64 now);
  SendWork& work_at(u64 sequence) const;
  void resend(u64 sequence, Turn& turn);
  void rewind();
  void wait_for_receive(u8 rnr_code);
  RetryTimer::Periods periods() const;
  void check_timer(Turn& turn);
  void probe(Turn& turn);
  void time_out(Turn& turn);
  void send_small_probe(Turn& turn);
  hw::Reason explain_silence(u64 now) const;
  u64 set_timer(const Turn& turn);

  Endpoint& endpoint_;
  WindowShare share_;

  // unacknowledged_ <= next_ <= highest_
  u64 unacknowledged_ = 0;
  u64 next_ = 0;
  u64 highest_ = 0;              // one past the furthest packet ever sent
  SendWork* current_ = nullptr;  // the work that next_ is in; null when that is yet to be fetched
  u64 fence_ = 0;                // the end of the newest READ or atomic that has started

  // Where each outstanding READ or atomic request ends, oldest first. The ends lie within the
  // window, so their low 16 bits will do.
  std::array<u16, kMaxReads> request_ends_{};
  u8 requests_sent_ = 0;
  u8 requests_answered_ = 0;

  // These count packets from unacknowledged_ on.
  u16 executed_ = 0;  // the peer has executed these, though some of their responses are missing
  u16 departed_ = 0;  // these have left the network, by arriving or by being lost
  u16 nearest_early_ = 0;  // 0 if no response is being kept
  u16 recovering_ = 0;     // a loss among these has been reported already
  u16 covered_ = 0;        // going back has sent these again, or soon will
  u16 timed_ = 0;          // their acknowledgement gives a round-trip time; 0 for none
  u16 delivered_ = 0;      // packets, since the last report

  bool delivered_in_recovery_ = false;
  bool heard_ = false;      // since the last report
  bool nak_ = false;        // the peer lacks the packet after the executed ones
  bool after_rnr_ = false;  // only the oldest message may go, until the peer takes it
  bool flushes_as_rxe_ : 1 = false;
  bool sent_small_probe_ : 1 = false;  // since the last progress
  Wait wait_ = Wait::Answer;
  Departure departure_ = Departure::Assumed;
  u8 rnr_retries_used_ = 0;

  u64 timed_at_ = 0;   // when the timed packet was sent
  u64 probed_at_ = 0;  // when the last probe or retry was; 0 once there has been a sample
  [[no_unique_address]] RetryTimer timer_;  // in an RNR wait, it starts when that ends
  u32 retransmissions_ = 0;
  Repair repair_;
};

}  // namespace hnsx::engine
