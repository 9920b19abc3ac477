// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Several threads on the same queues.

#include <atomic>
#include <future>

#include "support/fixture.hpp"
#include "support/wait.hpp"

namespace verbs {
namespace {

constexpr uint32_t kThreads = 4;
constexpr uint32_t kMessages = 512;
constexpr uint32_t kLength = 40;

// Every thread posts receives and sends to one connection, and polls both its CQs.
class Round {
 public:
  explicit Round(const Connection& connection)
      : requester_(connection.requester),
        responder_(connection.responder),
        sources_(requester_.node().memory().take_each(std::vector(kMessages, kLength))),
        buffers_(responder_.node().memory().take_each(std::vector(kMessages, kLength))) {}

  void run() {
    std::vector<std::future<void>> threads;
    while (threads.size() < kThreads) {
      threads.push_back(std::async(std::launch::async, [this] { work(); }));
    }
    for (std::future<void>& thread : threads) thread.get();
    for (uint32_t id = 0; id < kMessages; ++id) {
      ASSERT_EQ(times_sent_[id], 1) << "send " << id;
      ASSERT_EQ(times_received_[id], 1) << "receive " << id;
      ASSERT_EQ(times_delivered_[id], 1) << "message " << id;
    }
  }

 private:
  void work() {
    for (uint32_t id = next_id_++; id < kMessages; id = next_id_++) {
      responder_.receive({id, {buffers_[id]}});
      requester_.post(
          {.id = id, .opcode = IBV_WR_SEND_WITH_IMM, .local = {sources_[id]}, .immediate = id});
      reap();
    }
    ASSERT_TRUE(eventually([this] {
      reap();
      return completions_ >= 2 * kMessages;
    })) << completions_
        << " completions";
  }

  void reap() {
    while (const std::optional<ibv_wc> wc = requester_.sends().poll()) {
      ASSERT_EQ(wc->status, IBV_WC_SUCCESS);
      ++times_sent_.at(wc->wr_id);
      ++completions_;
    }
    while (const std::optional<ibv_wc> wc = responder_.receives().poll()) {
      ASSERT_EQ(wc->status, IBV_WC_SUCCESS);
      const uint32_t message = be32toh(wc->imm_data);
      ++times_received_.at(wc->wr_id);
      ++times_delivered_.at(message);
      expect_copy({sources_[message]}, {buffers_[wc->wr_id]});
      ++completions_;
    }
  }

  using Counts = std::array<std::atomic<int>, kMessages>;

  const Qp& requester_;
  const Qp& responder_;
  const Slices sources_;
  const Slices buffers_;
  std::atomic<uint32_t> next_id_ = 0;
  std::atomic<uint32_t> completions_ = 0;
  Counts times_sent_{};
  Counts times_received_{};
  Counts times_delivered_{};
};

using CommonThreads = TwoNodes;

TEST_F(CommonThreads, ShareAQpAndItsCqs) {
  const Connection connection = connected({.depth = kMessages});
  for (int lap = 0; lap < 2; ++lap) {
    Round(connection).run();
    ASSERT_TRUE(memory_matches_model());
  }
}

TEST_F(CommonThreads, ShareAnSrq) {
  const Srq srq(remote, kMessages);
  const Connection connection(Qp(local, {.depth = kMessages}),
                              Qp(remote, {.depth = kMessages, .srq = &srq}));
  for (int lap = 0; lap < 2; ++lap) {
    Round(connection).run();
    ASSERT_TRUE(memory_matches_model());
  }
}

}  // namespace
}  // namespace verbs
