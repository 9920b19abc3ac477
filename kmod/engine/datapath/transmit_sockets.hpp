// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Back-pressure from this host's own queues.
//
// Each frame is charged to a socket until it has left the host, as a TCP connection's are. A QP has
// one of the port's sockets for as long as it has frames queued, so an idle QP has none. That
// bounds what each QP and the whole device can queue, and tells a QP when its frames have gone.
#pragma once

#include <atomic>
#include <optional>

#include "engine/congestion/host_queue_monitor.hpp"
#include "engine/congestion/wait_queue.hpp"
#include "engine/net/port.h"
#include "os/spinlock.hpp"

namespace hnsx::engine {

// Callers have bottom halves off, and hold their QP's lock.
class TransmitSockets : os::NonMovable {
 public:
  // A reliable QP may begin a burst while it has fewer bytes queued, by the kernel's count.
  static constexpr u32 kReliableLimit = 256 << 10;
  // An unreliable one sends this many bytes, and then waits until they have all gone. The queue
  // thus runs empty often enough that CoDel never drops from it.
  static constexpr u32 kLeastBurst = 8 << 10, kLargestBurst = 256 << 10;

  class Client : public Waiter {
   public:
    using Waiter::Waiter;

   private:
    friend class TransmitSockets;

    std::atomic<u8> socket_{HNSX_NO_SOCKET};
  };

  struct Reservation {
    hnsx_sender sender;
    bool congested;  // the frames for this peer have a standing queue
  };

  explicit TransmitSockets(hnsx_port* port) : port_(port) {}

  // These two keep the client's socket its own until end_turn().
  // If there is no room, the client is woken when there may be. `peer` may be null.
  std::optional<Reservation> reserve(Client& client, bool reliable, HostQueueMonitor* peer);
  // For a frame that goes whatever the limit. It keeps its place behind the client's others.
  hnsx_sender borrow(Client& client);

  // If not, the client is woken when it has.
  bool has_drained(Client& client);

  // For an unreliable client, after reserve().
  void count_sent(const hnsx_sender& sender, u32 bytes);
  // A queue has refused a frame. False if none of the client's are in it, so that it will not be
  // woken.
  bool wait_after_drop(Client& client);

  void end_turn(Client& client);
  // For good. Its frames may stay queued.
  void leave(Client& client);

  // Any context.
  void on_frame_left(u32 socket, u32 queued);

 private:
  static constexpr u64 kAll = ~u64{0} >> (64 - HNSX_TX_SOCKETS);

  struct Socket {
    Client* client = nullptr;                // null if it has left
    std::atomic<u32> wake_below{0};          // 0: the client is not waiting
    const HostQueueMonitor* peer = nullptr;  // only compared, since it may be gone
    u32 cpu = 0;
    u32 burst = 0;  // bytes that an unreliable client has sent since the socket was last empty
    u64 burst_began = 0;
    bool in_turn = false;
  };

  bool lend_locked(Client& client);
  bool has_room_locked(u32 index, bool reliable);
  bool is_congested_locked(HostQueueMonitor& peer);
  void end_burst_locked(Socket& socket);
  void review_locked(u32 index);

  hnsx_port* const port_;
  // Guards what follows. The stack calls in under locks of its own, so it is never held across a
  // transmit.
  os::SpinLock<TransmitSockets> lock_{"hnsx_soft transmit sockets"};
  std::array<Socket, HNSX_TX_SOCKETS> sockets_;
  u64 free_ = kAll;  // a bit for each
  WaitQueue waiters_;
  u32 burst_limit_ = kLeastBurst;
};

}  // namespace hnsx::engine
