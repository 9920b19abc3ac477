// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Which of the connection manager's requests may go now, and which must wait. It keeps a copy of
// each. Callers provide the lock, the clock and the transport.
//
// The CM's timer runs while a request waits here, and its retries would run out. So a REQ that
// waits for a peer that is answering others is deferred: a notice makes the CM wait for about an
// hour. From then on the window retransmits the REQ, and gives it up if the peer falls silent.
#pragma once

#include <span>

#include "driver/api_types.h"
#include "driver/common/counters.hpp"
#include "driver/mad/message.hpp"
#include "driver/mad/state.hpp"
#include "os/trace.h"
#include "os/xarray.hpp"
#include "util/list.hpp"

namespace hnsx::driver {

// All that it takes to send one.
struct Mad {
  MadBytes bytes;
  hnsx_path path;
  u32 remote_qpn;
  u32 remote_qkey;
  u32 lkey;
};

class MadWindow : os::NonMovable {
 public:
  static constexpr u32 kMaxBacklog = 32768;
  static constexpr u64 kSecond = 1'000'000'000;
  // The CM's timeouts and cancels never reach a driver. rdma_cm posts a request again every 4.6 s
  // (6.1 s in Linux 6.1), so a credit is lent for a little longer, and a request that misses two
  // turns has been given up.
  static constexpr u64 kLease = 7 * kSecond;
  static constexpr u64 kPatience = 2 * kLease;
  static constexpr u64 kAnswerMemory = 2 * kSecond;

  // A short storm needs no notices, and a long one has the other 13 retries to deliver them in.
  static constexpr u8 kRetriesBeforeDeferral = 2;
  // The limits that rdma_cm would have applied to a deferred REQ.
  static constexpr u8 kMostSends = 16;
  static constexpr u64 kLongestSilence = 74 * kSecond;
  // By then the CM has given up a deferred REQ by itself.
  static constexpr u64 kLongestDeferral = 3600 * kSecond;
  // Each takes a buffer of QP1's own receive queue.
  static constexpr u32 kMostNoticesInFlight = 32;

  explicit MadWindow(DriverCounters& counters, const char* device_name = nullptr)
      : counters_(counters), device_name_(device_name) {}
  ~MadWindow() { clear(); }

  // A size of 0 lets everything go.
  void resize(u32 size) { size_ = size; }

  // The CM is sending this. True if the window has dealt with it; if not, it must go at once.
  bool keep(const Mad& mad, u64 now);
  void on_receive(const MadBytes& bytes, const Gid& source, u64 now);
  // The next one that may go, which is good until the next call of any kind. If it is a notice,
  // the caller must address it to the path's own source.
  const Mad* release(u64 now);
  void expire(u64 now);

  void cancel_from(u32 sgid_index);
  void clear();

  bool has_backlog() const { return backlog_ > 0; }
  bool is_empty() const { return requests_ == 0; }

 private:
  struct Peer;
  struct ByDeadline;
  struct ByNotice;

  enum class Notice : u8 { None, Due, InFlight };

  struct Request : util::Link<>, util::Link<ByDeadline>, util::Link<ByNotice> {
    Mad mad;
    CmHeader header;
    Peer* peer;
    MadState state = MadState::New;
    Notice notice = Notice::None;
    bool deferred = false;  // the CM has had the MRA
    u8 retries_wasted = 0;  // by the CM, while it was in the backlog
    u8 sends = 0;
    u64 posted_at = 0;
    u64 sent_at = 0;
    u64 deadline = 0;
    u64 notice_sent_at = 0;
  };

  struct Peer : util::Link<> {
    u32 key;
    u32 requests = 0;
    u32 outstanding = 0;
    bool has_answered = false;
    u64 silent_since = 0;  // its last answer, or else our first request
    util::List<Request> backlog;
  };

  using Deadlines = util::List<Request, ByDeadline>;
  using Notices = util::List<Request, ByNotice>;

  Request* find(u32 id, const u8* peer_gid) const;
  bool admit(const Mad& mad, const CmHeader& header, u64 now);
  Peer* join_peer(const u8* gid, u64 now);
  void leave_peer(Peer& peer);
  bool may_send(const Peer& peer) const;

  void on_retry(Request& request, u64 now);
  void on_deadline(Request& request, u64 now);
  bool try_to_defer(Request& request, u64 now);
  void on_notice(const CmHeader& header, u64 now);
  const Mad* release_notice(u64 now);
  void set_notice(Request& request, Notice notice);

  void handle(Request& request, MadEvent event, u64 now);
  void leave_state(Request& request);
  void enter_state(Request& request, bool goes_first);
  Deadlines* deadlines_of(const Request& request);
  void restart_deadline(Request& request, u64 now);

  DriverCounters& counters_;
  const char* const device_name_;
  u32 size_ = 0;
  u32 requests_ = 0;
  u32 outstanding_ = 0;
  u32 backlog_ = 0;
  u32 peer_count_ = 0;
  os::XArray<Request> by_id_;
  os::XArray<Peer> peers_;
  util::List<Peer> waiting_peers_;  // those with a backlog, in the order of their turns
  Deadlines waiting_, sent_, answered_, failed_;
  Notices notices_due_, notices_in_flight_;
  Mad notice_{};  // the one last released
};

}  // namespace hnsx::driver
