// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/datapath/transmit_sockets.hpp"

#include "os/cpu.h"
#include "os/timer.h"

namespace hnsx::engine {
namespace {

// In nanoseconds: how long a full burst should take to leave. CoDel acts after 100 ms.
constexpr u64 kShortBurst = 10'000'000, kLongBurst = 40'000'000;
// Roughly what the kernel adds to a frame, so that a burst of tiny ones is bounded too.
constexpr u32 kFrameOverhead = 512;
constexpr u32 kEmpty = 1;  // as a value of wake_below

constexpr u64 socket_bit(u32 index) { return u64{1} << index; }

}  // namespace

// Calls `use` under the lock of the client's socket. False if it has none.
template <class Use>
bool TransmitSockets::with_socket(Client& client, Use use) {
  const u8 index = client.socket_.load(std::memory_order_relaxed);
  if (index == HNSX_NO_SOCKET) return false;
  Socket& socket = sockets_[index];
  const os::IrqSpinGuard guard(socket.lock);
  if (socket.client != &client) return false;
  use(socket, index);
  return true;
}

auto TransmitSockets::reserve(Client& client, bool reliable, HostQueueMonitor* peer)
    -> std::optional<Reservation> {
  std::optional<hnsx_sender> sender;
  u32 queued = 0;
  const auto ask = [&](Socket& socket, u8 index) {
    queued = hnsx_port_queued(port_, index);
    const bool has_room = has_room_locked(socket, queued, reliable);
    if (queued == 0 && !client.in_turn_) socket.cpu = hnsx_this_cpu();
    begin_turn_locked(socket);
    socket.peer.store(peer, std::memory_order_relaxed);
    if (has_room) sender = {socket.cpu, index};
  };
  while (!with_socket(client, ask))
    if (!lend(client)) return {};
  if (!sender) return {};
  return Reservation{*sender, peer && is_congested(*peer, sender->socket, queued)};
}

// While other QPs wait for a socket, each holder gets one turn with it.
bool TransmitSockets::has_room_locked(Socket& socket, u32 queued, bool reliable) {
  socket.lock.assert_held();
  if (queued == 0) end_burst_locked(socket);
  const bool gives_way = is_scarce() && !socket.in_turn;
  if (!gives_way && (reliable ? queued < kReliableLimit : socket.burst < burst_limit_)) return true;
  socket.wake_below = reliable && !gives_way ? kReliableLimit / 2 : kEmpty;
  return false;
}

void TransmitSockets::begin_turn_locked(Socket& socket) {
  socket.lock.assert_held();
  socket.in_turn.store(true, std::memory_order_relaxed);
  socket.client->in_turn_ = true;
}

// Without the other sockets' locks, a burst that is just beginning may be missed until its next.
bool TransmitSockets::is_congested(HostQueueMonitor& peer, u32 own_socket, u32 own_bytes) {
  const u64 listed = peer.sockets.load(std::memory_order_relaxed);
  if ((listed & socket_bit(own_socket)) == 0) peer.sockets |= socket_bit(own_socket);
  u32 queued = own_bytes;
  for (u64 others = listed & ~socket_bit(own_socket); others != 0; others &= others - 1) {
    const u32 index = std::countr_zero(others);
    const bool is_for_peer = sockets_[index].peer == &peer;
    const u32 bytes = is_for_peer ? hnsx_port_queued(port_, index) : 0;
    if (bytes == 0 && !(is_for_peer && sockets_[index].in_turn)) peer.sockets &= ~socket_bit(index);
    queued += bytes;
  }
  const std::optional period =
      peer.observe(queued, queued > HostQueueMonitor::kHarmless ? hnsx_now() : 0);
  return period && period->sent.memory != 0 && should_give_way(*period);
}

// After a period with a standing queue.
[[gnu::noinline]] bool TransmitSockets::should_give_way(const HostQueueMonitor::Period& period) {
  u64 ours = 0;
  for (u32 index = 0; index < HNSX_TX_SOCKETS; index++) ours += hnsx_port_queued(port_, index);
  ours = ours * period.sent.bytes / period.sent.memory;
  const u64 all = hnsx_port_backlog(port_);
  // While others have more in the queue than we do, giving way would starve us.
  if (all > 2 * ours) return false;
  const bool is_shared = all > ours + ours / 8;
  return is_shared || period.least_queued > HostQueueMonitor::kHarmlessAlone;
}

hnsx_sender TransmitSockets::borrow(Client& client) {
  hnsx_sender sender{hnsx_this_cpu(), HNSX_NO_SOCKET};
  if (is_empty(client)) return sender;
  with_socket(client, [&](Socket& socket, u8 index) {
    begin_turn_locked(socket);
    sender = {socket.cpu, index};
  });
  return sender;
}

// False may be about a socket that has just gone to another client.
bool TransmitSockets::is_empty(const Client& client) const {
  const u8 index = client.socket_.load(std::memory_order_relaxed);
  return index == HNSX_NO_SOCKET || hnsx_port_queued(port_, index) == 0;
}

bool TransmitSockets::has_drained(Client& client) {
  bool drained = true;
  with_socket(client, [&](Socket& socket, u8 index) {
    drained = hnsx_port_queued(port_, index) == 0;
    if (!drained && socket.wake_below == 0) socket.wake_below = kEmpty;
  });
  return drained;
}

void TransmitSockets::count_sent(const hnsx_sender& sender, u32 bytes) {
  Socket& socket = sockets_[sender.socket];
  const os::IrqSpinGuard guard(socket.lock);
  if (socket.burst == 0) socket.burst_began = hnsx_now();
  socket.burst += bytes + kFrameOverhead;
}

bool TransmitSockets::wait_after_drop(Client& client) {
  if (has_drained(client)) return false;
  set_burst_limit(burst_limit_ / 2);
  return true;
}

void TransmitSockets::end_burst_locked(Socket& socket) {
  socket.lock.assert_held();
  if (socket.burst == 0) return;
  const u32 bytes = std::exchange(socket.burst, 0);
  const u64 elapsed = hnsx_now() - socket.burst_began;
  if (elapsed > kLongBurst)
    set_burst_limit(burst_limit_ / 2);
  else if (elapsed < kShortBurst && bytes >= burst_limit_)
    set_burst_limit(burst_limit_ * 2);
}

// Of two changes at once, one may be lost.
void TransmitSockets::set_burst_limit(u32 bytes) {
  bytes = std::clamp(bytes, kLeastBurst, kLargestBurst);
  if (burst_limit_ != bytes) burst_limit_ = bytes;
}

void TransmitSockets::end_turn(Client& client) {
  if (client.in_turn_) end_turn_with_socket(client);
  if (!client.is_waiting()) return;
  const os::IrqSpinGuard guard(pool_lock_);
  waiters_.end_turn(client);
  serve_waiters_locked();
}

[[gnu::flatten, gnu::noinline]] void TransmitSockets::end_turn_with_socket(Client& client) {
  client.in_turn_ = false;
  std::optional<u8> released;
  with_socket(client, [&](Socket& socket, u8 index) {
    socket.in_turn.store(false, std::memory_order_relaxed);
    if (review_locked(index, is_scarce())) released = index;
  });
  if (released) give_back(*released);
}

void TransmitSockets::leave(Client& client) {
  std::optional<u8> released;
  with_socket(client, [&](Socket& socket, u8 index) {
    client.socket_ = HNSX_NO_SOCKET;
    socket.client = nullptr;
    socket.wake_below = 0;
    if (review_locked(index, true)) released = index;
  });
  if (released) give_back(*released);
  if (!client.is_waiting()) return;
  const os::IrqSpinGuard guard(pool_lock_);
  waiters_.leave(client);
  serve_waiters_locked();
}

// Without the lock this may miss a new wake_below, but the last frame to leave never does.
[[gnu::flatten]] void TransmitSockets::on_frame_left(u32 index, u32 queued) {
  Socket& socket = sockets_[index];
  if (queued != 0 && queued >= socket.wake_below.load(std::memory_order_relaxed)) return;
  {
    const os::IrqSpinGuard guard(socket.lock);
    if (!review_locked(index, is_scarce() || socket.client == nullptr)) return;
  }
  give_back(index);
}

// Wakes the client if it can go on. True if the socket is wanted and empty: the caller must then
// put it in the pool.
bool TransmitSockets::review_locked(u32 index, bool is_wanted) {
  Socket& socket = sockets_[index];
  socket.lock.assert_held();
  if (socket.in_turn || socket.in_pool ||
      (!is_wanted && socket.wake_below == 0 && socket.burst == 0))
    return false;
  const u32 queued = hnsx_port_queued(port_, index);
  if (queued < socket.wake_below) {
    socket.wake_below = 0;
    socket.client->wake();
  }
  if (queued == 0) end_burst_locked(socket);
  if (queued != 0 || !is_wanted) return false;
  if (Client* client = std::exchange(socket.client, nullptr)) client->socket_ = HNSX_NO_SOCKET;
  socket.in_pool = true;
  return true;
}

// The socket is then the client's at least until its turn ends.
[[gnu::noinline]] bool TransmitSockets::lend(Client& client) {
  const os::IrqSpinGuard guard(pool_lock_);
  if (pool_ == 0 && !is_scarce()) recall_one_locked();
  if (pool_ == 0 && !is_scarce()) {
    // One may have become empty before its holder could know.
    is_scarce_ = true;
    recall_one_locked();
  }
  if (pool_ == 0 || !waiters_.lets_in(client)) {
    waiters_.join(client);
    return false;
  }

  client.socket_ = std::countr_zero(pool_);
  pool_ &= pool_ - 1;
  {
    Socket& socket = sockets_[client.socket_];
    const os::SpinGuard inner(socket.lock);
    socket.in_pool = false;
    socket.client = &client;
    socket.cpu = hnsx_this_cpu();
    begin_turn_locked(socket);
  }
  waiters_.leave(client);
  serve_waiters_locked();
  return true;
}

// They are tried in rotation, so the first is the one that was lent longest ago.
void TransmitSockets::recall_one_locked() {
  pool_lock_.assert_held();
  for (u32 tried = 0; tried < HNSX_TX_SOCKETS && pool_ == 0; tried++) {
    last_recalled_ = (last_recalled_ + 1) % HNSX_TX_SOCKETS;
    const os::SpinGuard inner(sockets_[last_recalled_].lock);
    if (review_locked(last_recalled_, true)) pool_ = socket_bit(last_recalled_);
  }
}

[[gnu::noinline]] void TransmitSockets::give_back(u32 index) {
  const os::IrqSpinGuard guard(pool_lock_);
  pool_ |= socket_bit(index);
  serve_waiters_locked();
}

void TransmitSockets::serve_waiters_locked() {
  pool_lock_.assert_held();
  if (pool_ != 0) waiters_.wake_first();
  if (waiters_.empty() && is_scarce()) is_scarce_ = false;
}

}  // namespace hnsx::engine
