// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Which of the connection manager's requests may go now, and which must wait. It keeps a copy of
// each. Callers provide the lock, the clock and the transport.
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

  explicit MadWindow(DriverCounters& counters, const char* device_name = nullptr)
      : counters_(counters), device_name_(device_name) {}
  ~MadWindow() { clear(); }

  // A size of 0 lets everything go.
  void resize(u32 size) { size_ = size; }

  // The CM is sending this. True if the window has dealt with it; if not, it must go at once.
  bool keep(const Mad& mad, u64 now);
  void on_receive(const MadBytes& bytes, const Gid& source, u64 now);
  // The next one that may go, which is good until the next call of any kind.
  const Mad* release(u64 now);
  void expire(u64 now);

  void cancel_from(u32 sgid_index);
  void clear();

  bool has_backlog() const { return backlog_ > 0; }
  bool is_empty() const { return requests_ == 0; }

 private:
  struct Peer;
  struct ByDeadline;

  struct Request : util::Link<>, util::Link<ByDeadline> {
    Mad mad;
    CmHeader header;
    Peer* peer;
    MadState state = MadState::New;
    u64 posted_at = 0;
    u64 sent_at = 0;
    u64 deadline = 0;
  };

  struct Peer : util::Link<> {
    u32 key;
    u32 requests = 0;
    u32 outstanding = 0;
    util::List<Request> backlog;
  };

  using Deadlines = util::List<Request, ByDeadline>;

  Request* find(u32 id, const u8* peer_gid) const;
  bool admit(const Mad& mad, const CmHeader& header, u64 now);
  Peer* join_peer(const u8* gid);
  void leave_peer(Peer& peer);
  bool may_send(const Peer& peer) const;

  void handle(Request& request, MadEvent event, u64 now);
  void leave_state(Request& request);
  void enter_state(Request& request);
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
  Deadlines waiting_, sent_, answered_;
};

}  // namespace hnsx::driver
