// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The engine's transmit sockets, on several CPUs at once.
#include <gtest/gtest.h>

#include <deque>

#include "cpus.hpp"
#include "engine/datapath/transmit_sockets.hpp"
#include "os/cpu.h"

struct hnsx_port {
  std::array<std::atomic<u32>, HNSX_TX_SOCKETS> queued{};
};

u32 hnsx_port_queued(hnsx_port* port, u32 socket) { return port->queued.at(socket); }
u32 hnsx_port_backlog(hnsx_port* /*port*/) { return 0; }

namespace hnsx::test {
namespace {

using namespace engine;

constexpr u32 kFrame = TransmitSockets::kReliableLimit / 2;

// As a QP, it has a turn only if it has been woken or has just sent.
struct Sender final : Wakeable {
  void wake() override { may_run = true; }

  TransmitSockets::Client client{*this};
  std::atomic<bool> may_run = true;
  std::atomic<u32> frames_left = 20;
};

class SocketsOnManyCpus : public testing::TestWithParam<u32> {
 protected:
  SocketsOnManyCpus() { EXPECT_TRUE(sockets.start()); }

  void take_turn(Sender& sender) {
    if (sender.frames_left == 0 || !sender.may_run.exchange(false)) return;
    if (const std::optional reservation = sockets.reserve(sender.client, true, &peer)) {
      const u8 socket = reservation->sender.socket;
      const Sender* const before = last_senders[socket].exchange(&sender);
      const bool was_empty = port.queued[socket].fetch_add(kFrame) == 0;
      EXPECT_TRUE(was_empty || before == &sender) << "a socket has the frames of one sender";
      sender.frames_left--;
      sender.may_run = true;
    }
    sockets.end_turn(sender.client);
    if (sender.frames_left == 0) sockets.leave(sender.client);
  }

  void let_frame_leave(u32 socket) {
    if (port.queued[socket] != 0) sockets.on_frame_left(socket, port.queued[socket] -= kFrame);
  }

  // Each sender has its turns on one CPU, and each socket is emptied by one.
  void run_round(u32 round) {
    const u32 cpu = hnsx_this_cpu();
    for (u32 index = cpu; index < senders.size(); index += Cpus::kCount) take_turn(senders[index]);
    for (u32 socket = cpu; socket < HNSX_TX_SOCKETS; socket += Cpus::kCount)
      if ((socket / Cpus::kCount + round) % 3 == 0) let_frame_leave(socket);
  }

  u32 frames_left() const {
    u32 frames = 0;
    for (const Sender& sender : senders) frames += sender.frames_left;
    return frames;
  }

  Cpus cpus;
  hnsx_port port;
  TransmitSockets sockets{&port};
  HostQueueMonitor peer;
  std::deque<Sender> senders{GetParam()};
  std::array<std::atomic<const Sender*>, HNSX_TX_SOCKETS> last_senders{};
};

INSTANTIATE_TEST_SUITE_P(Senders, SocketsOnManyCpus, testing::Values(8, 65, 300));

TEST_P(SocketsOnManyCpus, LosesNoWakeUp) {
  // One of these may do no more than empty the sockets.
  constexpr u32 kMostIdleSpells = 3;
  for (u32 idle = 0; frames_left() != 0 && idle < kMostIdleSpells;) {
    const u32 before = frames_left();
    Cpus::repeat_on_each(30, [this](u32 round) { run_round(round); });
    idle = frames_left() == before ? idle + 1 : 0;
  }
  EXPECT_EQ(frames_left(), 0U);
}

using ScarceSockets = SocketsOnManyCpus;
INSTANTIATE_TEST_SUITE_P(Senders, ScarceSockets, testing::Values(HNSX_TX_SOCKETS + 1));

TEST_P(ScarceSockets, TheLastFrameToLeaveOneWakesASenderThatWaits) {
  for (Sender& sender : senders) take_turn(sender);
  ASSERT_FALSE(senders.back().may_run);
  let_frame_leave(0);
  EXPECT_TRUE(senders.back().may_run);
}

}  // namespace
}  // namespace hnsx::test
