// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The sending half of a connection: go-back-N over the send queue's work. On an unreliable one,
// each packet counts as acknowledged once it is sent.
#pragma once

#include "engine/common/limits.hpp"
#include "engine/transport/endpoint.hpp"
#include "engine/transport/retry.hpp"
#include "engine/transport/wire.hpp"

namespace hnsx::engine {

// All under the QP's lock, and only while the endpoint can send.
class Requester : os::NonMovable {
 public:
  explicit Requester(Endpoint& endpoint) : endpoint_(endpoint) {}

  void start_at(u32 psn);
  u32 next_psn() const;

  // Sends until the work, the window or the budget runs out.
  void transmit(Wire& wire, Budget& budget);
  void receive(const Header& header, Cursor& payload);

  // When watch_clock is next needed; 0 for never.
  u64 deadline() const { return deadline_; }
  // Call after transmit. True if time ran out, and there is something to send again.
  bool watch_clock();

 private:
  // Packets that may be unacknowledged, and how often a long message asks for an ACK.
  static constexpr u32 kWindow = 128;
  static constexpr u32 kAckInterval = 32;
  // A longer READ goes as several, since nothing else paces its responses.
  static constexpr u32 kPacketsPerRead = 64;

  SendWork* admit();
  bool may_start(const SendWork& work) const;
  bool advance(SendWork& work, Wire& wire, Budget& budget);
  void execute_locally(SendWork& work) const;
  bool send_data(SendWork& work, Wire& wire, Budget& budget);
  bool send_request(SendWork& work, Wire& wire);
  Header header_for(const SendWork& work, u32 offset) const;
  void sent_up_to(u64 end);

  bool acknowledge(u64 end);
  void progress_to(u64 end);
  void retire();
  void receive_ack(const Header& header, u64 sequence);
  void receive_response(const Header& header, u64 sequence, Cursor& payload);

  void handle(RetryEvent event, u8 rnr_code = 0);
  void rewind();
  void give_up(hw::CqeStatus status);

  Endpoint& endpoint_;

  // unacknowledged_ <= next_ <= highest_ <= assigned_
  u64 unacknowledged_ = 0;
  u64 next_ = 0;
  u64 highest_ = 0;              // one past the furthest packet ever sent
  u64 assigned_ = 0;             // where the next work will start
  SendWork* current_ = nullptr;  // the work that next_ is in; null when that is yet to be fetched

  // Where each outstanding READ or atomic request ends, oldest first, and the newest such work.
  // The ends lie within the window, so their low halves will do.
  std::array<u32, kMaxReads> request_ends_{};
  u32 requests_sent_ = 0;
  u32 requests_answered_ = 0;
  u64 fence_ = 0;

  RetryState state_ = RetryState::Flowing;
  u8 retries_used_ = 0;
  u8 rnr_retries_used_ = 0;
  u64 deadline_ = 0;
};

}  // namespace hnsx::engine
