// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Threads that share the provider's queues. Each plays the device for the work that it posts.
#include <numeric>
#include <thread>

#include "environment.hpp"
#include "fixture.hpp"

namespace hnsx::test {
namespace {

constexpr u32 kThreads = 4;
constexpr u32 kEach = 500;
constexpr u32 kAll = kThreads * kEach;

class Threads : public UnopenedTest {
 protected:
  // Queues are so deep that none wraps.
  void open_with_deep_cq() {
    open();
    cq = make_cq(2 * kAll);
  }

  static void in_threads(const std::function<void(u32 thread)>& work) {
    std::vector<std::jthread> threads;
    for (u32 thread = 0; thread < kThreads; thread++) threads.emplace_back(work, thread);
  }

  // Each thread calls `post` with kEach numbers of its own, and polls. Every number must come back
  // once.
  void post_and_poll(const std::function<void(u32 thread, u64 id)>& post) {
    std::array<std::vector<u64>, kThreads> polled;
    in_threads([&](u32 thread) {
      for (u32 i = 0; i < kEach; i++) {
        post(thread, thread * kEach + i);
        std::ranges::copy(drain(), std::back_inserter(polled[thread]));
      }
    });
    std::vector<u64> got, all(kAll);
    for (const auto& ids : polled) std::ranges::copy(ids, std::back_inserter(got));
    std::ranges::sort(got);
    std::iota(all.begin(), all.end(), 0);
    EXPECT_EQ(got, all);
  }

  void complete_next_send(const ibv_qp* qp) {
    const std::lock_guard guard(kernel.mutex);
    complete_send(qp, completed_[qp]++);
  }

  void complete_next_receive(const ibv_qp* qp) {
    const std::lock_guard guard(kernel.mutex);
    complete_receive(qp, completed_[qp]++);
  }

 private:
  std::map<const ibv_qp*, u32> completed_;
};

TEST_F(Threads, ThatShareAQpSeeEachCompletionOnce) {
  open_with_deep_cq();
  ibv_qp* qp = ready_qp({kAll});
  post_and_poll([&](u32, u64 id) {
    EXPECT_EQ(post_send(qp, id), 0);
    complete_next_send(qp);
  });
}

TEST_F(Threads, ThatShareAReceiveQueueSeeEachCompletionOnce) {
  open_with_deep_cq();
  ibv_qp* qp = ready_qp({1, kAll, 1, 1});
  post_and_poll([&](u32, u64 id) {
    EXPECT_EQ(post_receive(qp, id), 0);
    complete_next_receive(qp);
  });
}

// The fake kernel lends each chunk to one QP, so with room for two the four must take turns.
TEST_F(Threads, PassDcaPagesRound) {
  Environment environment;
  environment.set("HNS_DCA", "1");
  environment.set("HNS_DCA_UNIT_SIZE", "32K");
  environment.set("HNS_DCA_MAX_SIZE", "64K");
  kernel.slots = false;
  open_with_deep_cq();
  std::array<ibv_qp*, kThreads> qps;
  for (ibv_qp*& qp : qps) qp = ready_qp({kEach, 0, 1, 0, 0});
  post_and_poll([&](u32 thread, u64 id) {
    EXPECT_EQ(post_send(qps[thread], id), 0);
    complete_next_send(qps[thread]);
  });
  EXPECT_THAT(kernel.dca.methods, testing::Contains(HNSX_IB_METHOD_DCA_MEM_DETACH));
}

TEST_F(Threads, MakeAndDestroyQpsOnACqThatOthersPoll) {
  open_with_deep_cq();
  ibv_qp* qp = ready_qp({kAll});
  post_and_poll([&](u32, u64 id) {
    EXPECT_EQ(post_send(qp, id), 0);
    complete_next_send(qp);
    ibv_qp_init_attr attributes{.send_cq = cq, .recv_cq = cq, .cap = kSmall, .qp_type = IBV_QPT_RC};
    ibv_qp* brief = ibv_create_qp(pd, &attributes);
    ASSERT_NE(brief, nullptr);
    EXPECT_EQ(ibv_destroy_qp(brief), 0);
  });
}

TEST_F(Threads, ThatPostWhileAQpFailsHaveEveryRequestFlushed) {
  open_with_deep_cq();
  ibv_qp* qp = ready_qp({kAll});
  in_threads([&](u32 thread) {
    for (u32 i = 0; i < kEach; i++) {
      if (thread == 0 && i == kEach / 2) move_to(qp, IBV_QPS_ERR);
      EXPECT_EQ(post_send(qp), 0);
    }
  });
  EXPECT_EQ(in_kernel(qp).sends_flushed, kAll);
}

}  // namespace
}  // namespace hnsx::test
