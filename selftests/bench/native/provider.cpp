// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What one post or one polled completion costs in the provider, while the engine is awake.
#include "environment.hpp"
#include "fixture.hpp"
#include "meter.hpp"

namespace hnsx::test {
namespace {

constexpr u32 kBatch = 64;

enum class Step : u8 { PostSend, PollSend, PostReceive, PollReceive };

class Provider : public ProviderTest {
 public:
  explicit Provider(bool dca) {
    GTEST_FLAG_SET(throw_on_failure, true);
    environment_.set("HNS_DCA", dca ? "1" : "0");
    environment_.set("HNS_DCA_UNIT_SIZE", "4K");  // the fake kernel lends a whole chunk to a ring
    open();
    kernel.root->awake = 1;
    qp_ = ready_qp({kBatch, kBatch, 1, 1, 0});
    EXPECT_EQ(in_kernel(qp_).driver.buf_addr == 0, dca);
    // The first post takes pages.
    round([](Step, auto action) { action(); });
  }
  ~Provider() override { TearDown(); }

  // `run` is given each step, and the action that takes it.
  template <class Run>
  void round(Run run) {
    int errors = 0;
    ibv_send_wr* refused_send = nullptr;
    ibv_recv_wr* refused_receive = nullptr;
    run(Step::PostSend, [&] {
      for (u32 i = 0; i < kBatch; i++) errors |= ibv_post_send(qp_, &send_, &refused_send);
    });
    run(Step::PostReceive, [&] {
      for (u32 i = 0; i < kBatch; i++) errors |= ibv_post_recv(qp_, &receive_, &refused_receive);
    });
    const auto poll = [&] {
      for (u32 i = 0; i < kBatch; i++) errors |= ibv_poll_cq(cq, 1, &completion_) != 1;
    };
    for (u32 slot = 0; slot < kBatch; slot++) complete_send(qp_, slot);
    run(Step::PollSend, poll);
    for (u32 slot = 0; slot < kBatch; slot++) complete_receive(qp_, slot);
    run(Step::PollReceive, poll);
    ASSERT_EQ(errors, 0);
  }

 private:
  void TestBody() override {}

  Environment environment_;
  ibv_qp* qp_;
  ibv_sge segment_{0x1000, 64, 0x100};
  ibv_send_wr send_{.sg_list = &segment_,
                    .num_sge = 1,
                    .opcode = IBV_WR_RDMA_WRITE,
                    .send_flags = IBV_SEND_SIGNALED};
  ibv_recv_wr receive_{.sg_list = &segment_, .num_sge = 1};
  ibv_wc completion_{};
};

void measure(benchmark::State& state, const std::string& name, Step wanted, bool dca) {
  Provider provider(dca);
  Meter meter(state, name);
  while (state.KeepRunningBatch(kBatch))
    provider.round([&](Step step, auto action) { step == wanted ? meter(action) : action(); });
}

const bool kRegistered = [] {
  for (const auto& [verb, step] : {std::pair{"post_send", Step::PostSend},
                                   {"poll_send", Step::PollSend},
                                   {"post_recv", Step::PostReceive},
                                   {"poll_recv", Step::PollReceive}}) {
    for (const bool dca : {false, true}) {
      const std::string name = std::string(verb) + (dca ? "/dca" : "");
      benchmark::RegisterBenchmark(name.c_str(), measure, name, step, dca)->UseManualTime();
    }
  }
  return true;
}();

}  // namespace
}  // namespace hnsx::test
