// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Back-pressure from this host's own queues.
//
// Each frame is charged to a socket until it has left the host, as a TCP connection's are. That
// bounds what each QP and the whole device can queue, and tells a QP when its frames have gone.
//
// A QP keeps one of the port's sockets until it is empty and another QP wants it. So while there
// are enough, a QP that sends touches only its own.
#pragma once

#include <atomic>
#include <optional>

#include "engine/congestion/host_queue_monitor.hpp"
#include "engine/congestion/wait_queue.hpp"
#include "engine/net/port.h"
#include "os/aligned_array.hpp"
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
    bool in_turn_ = false;
  };

  struct Reservation {
    hnsx_sender sender;
    bool congested;  // the frames for this peer have a standing queue
  };

  explicit TransmitSockets(hnsx_port* port) : port_(port) {}
  // May sleep. False if memory is short.
  bool start() { return sockets_.create(HNSX_TX_SOCKETS); }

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
  void on_frame_left(u32 index, u32 queued);

 private:
  static constexpr u64 kAll = ~u64{0} >> (64 - HNSX_TX_SOCKETS);

  struct alignas(os::kCacheLine) Socket {
    // Guards writes to the rest, and nests inside the pool's. The stack calls in under locks of its
    // own, so neither is held across a transmit.
    os::SpinLock<Socket> lock{"hnsx_soft transmit socket"};
    std::atomic<u32> wake_below{0};                      // 0: the client is not waiting
    Client* client = nullptr;                            // null if it has left
    std::atomic<const HostQueueMonitor*> peer{nullptr};  // only compared, since it may be gone
    u32 cpu = 0;
    u32 burst = 0;  // bytes that an unreliable client has sent since the socket was last empty
    u64 burst_began = 0;
    std::atomic<bool> in_turn{false};
    bool in_pool = true;  // or on its way there
  };

  template <class Use>
  bool with_socket(Client& client, Use use);
  bool is_empty(const Client& client) const;
  bool has_room_locked(Socket& socket, u32 queued, bool reliable);
  static void begin_turn_locked(Socket& socket);
  bool is_congested(HostQueueMonitor& peer, u32 own_socket, u32 own_bytes);
  bool should_give_way(const HostQueueMonitor::Period& period);
  void end_burst_locked(Socket& socket);
  void set_burst_limit(u32 bytes);
  void end_turn_with_socket(Client& client);
  bool review_locked(u32 index, bool is_wanted);
  bool is_scarce() const { return is_scarce_.load(std::memory_order_relaxed); }

  bool lend(Client& client);
  void recall_one_locked();
  void give_back(u32 index);
  void serve_waiters_locked();

  hnsx_port* const port_;
  os::AlignedArray<Socket> sockets_;
  std::atomic<u32> burst_limit_{kLeastBurst};
  std::atomic<bool> is_scarce_{false};  // QPs wait, so a socket goes to the pool once it is empty

  // Guards what follows, and writes to is_scarce_.
  os::SpinLock<TransmitSockets> pool_lock_{"hnsx_soft socket pool"};
  u64 pool_ = kAll;  // a bit for each
  u32 last_recalled_ = 0;
  WaitQueue waiters_;
};

}  // namespace hnsx::engine
