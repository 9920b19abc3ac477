// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The receiving half of a connection.
//
// Requests are executed as they arrive, but answered only by transmit. So one ACK covers all that
// came in one batch, and a QP that is being sent to never calls back into its sender.
#pragma once

#include "engine/transport/replies.hpp"

namespace hnsx::engine {

// All under the QP's lock, and only while the endpoint can receive.
class Responder : os::NonMovable {
 public:
  explicit Responder(Endpoint& endpoint) : endpoint_(endpoint) {}

  void start_at(u32 psn);
  u32 expected_psn() const;
  u32 msn() const { return msn_; }

  void receive(const Header& header, Cursor& payload);

  // For a packet of any kind that met congestion: asks the peer to slow down.
  void notify_congestion();
  // A datagram's sender is the caller's to reach. The first is true once in each interval.
  bool may_send_cnp();
  void send_cnp(Wire& wire, u32 dest_qpn);

  bool has_answers() const {
    return answer_ != Answer::None || replies_.pending() || owes_cnp_ || owes_pause_;
  }
  void transmit(Wire& wire, Budget& budget);

 private:
  // In nanoseconds. A QP sends at most one CNP in each such interval, as cards do.
  static constexpr u64 kCnpInterval = 50'000;

  enum class Verdict : u8 {
    Accepted,
    Lost,  // the sender's own memory failed it
    NotReady,
    NoMemory,  // for its reply
    NoPage,    // it is executed again once the page is there
    // The rest end a reliable connection.
    InvalidRequest,
    NoSuchSrq,
    ForeignSrq,
    AccessError,
    // An access error in a request that has a receive, whose completion reports it.
    WriteWithImmediateDenied,
    InvalidationDenied,
    ReceiveTooShort,
    ReceiveInaccessible,
  };

  enum class Answer : u8 { None, Ack, SequenceNak, RnrNak, Refusal };

  void receive_unreliable(const Header& header, Cursor& payload);
  void count_early();
  void receive_early(u64 sequence);
  void receive_duplicate(const Header& header, u64 sequence);
  void receive_without_page(u64 sequence);
  void accept(const Header& header);
  void refuse(Verdict verdict, u64 sequence);
  // For a verdict that refuses. The peer is not told the reason, which would help it to guess keys.
  Verdict because(hw::Reason reason, Verdict verdict = Verdict::InvalidRequest) {
    reason_ = reason;
    return verdict;
  }

  Verdict execute(const Header& header, Cursor& payload);
  Verdict select_srq(u32 srqn);
  hw::Reason fault_of_form(const Header& header) const;
  hw::Reason fault_of_reply(const Header& header) const;
  Verdict execute_send(const Header& header, Cursor& payload);
  Verdict execute_inline_send(const Header& header, Cursor& payload);
  Verdict invalidate(const Header& header);
  Verdict execute_write(const Header& header, Cursor& payload);
  Verdict execute_read(const Header& header);
  Verdict execute_atomic(const Header& header);
  Verdict execute_atomic_write(const Header& header, Cursor& payload);
  Verdict execute_flush(const Header& header);
  Verdict execute_wide_atomic(const Header& header, Cursor& payload);
  Verdict run_atomic(const Header& header, u32 width, const u64* swap_add, const u64* compare);
  Verdict verdict_for(const Cursor& memory, Verdict error);
  Verdict reach_word(const Header& header, Cursor& target, u32 width, std::span<u64>& words);
  bool goes_inline(const Header& header);
  hw::Cqe completion_for(const Header& header) const;

  u32 packets_of(const Header& header) const;
  void send_answer(Wire& wire, u8 syndrome, u64 sequence);
  void send_pause(Wire& wire);
  void send_refusal(Wire& wire);

  Endpoint& endpoint_;
  u64 expected_ = 0;
  // What an ACK names: the last SEND or WRITE packet. rxe would take an ACK with the number of a
  // READ for that READ's response, and complete it with no data.
  u64 last_placed_ = 0;
  u32 msn_ = 0;
  bool established_ = false;
  bool owes_cnp_ : 1 = false;
  bool owes_pause_ : 1 = false;  // the requester has tried again while a page is long in coming

  // The message that is part-way in, if there is one.
  std::optional<Operation> unfinished_;
  u32 received_ = 0;
  u32 last_cnp_ = 0;  // the number of the interval
  Segment write_target_{};

  u64 early_until_ = 0;                    // one past the furthest early packet
  [[no_unique_address]] Replies replies_;  // what follows lies in its padding
  Answer answer_ = Answer::None;
  Verdict refusal_ = Verdict::Accepted;
  hw::Reason reason_ = hw::Reason::None;
  bool gap_reported_ = false;  // the requester knows of the gap, so early packets need no NAK
};

}  // namespace hnsx::engine
