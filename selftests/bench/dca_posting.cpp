// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What DCA costs a poster: the message rate of a busy QP, and the first post to a detached one.
//
// The two kinds of QP take short turns in one process, so that both meet the same machine.

#include "measure.hpp"

namespace verbs {
namespace {

constexpr uint32_t kQueueDepth = 256;
constexpr uint32_t kBatch = 64;

// Posts 64-byte WRITEs through the verbs themselves, with nothing of the tests' in between.
class Writer {
 public:
  Writer(Node& local, Node& remote, bool dca)
      : connection_(Qp(local, {.depth = kQueueDepth, .sges = 4, .dca = dca}), Qp(remote)),
        segment_(to_sges({local.take(64)}).front()) {
    const Slice target = remote.take(64);
    request_.sg_list = &segment_;
    request_.num_sge = 1;
    request_.opcode = IBV_WR_RDMA_WRITE;
    request_.wr.rdma = {target.address(), target.rkey};
  }

  void post(bool signalled) {
    request_.send_flags = signalled ? IBV_SEND_SIGNALED : 0;
    ibv_send_wr* refused = nullptr;
    if (ibv_post_send(connection_.requester.get(), &request_, &refused) != 0) FAIL();
  }

  void await() const {
    ibv_wc wc{};
    while (ibv_poll_cq(connection_.requester.sends().get(), 1, &wc) == 0) continue;
    ASSERT_EQ(wc.status, IBV_WC_SUCCESS);
  }

  double messages_per_second() {
    constexpr uint32_t kBatches = 32;
    return 1e6 * kBatches * kBatch / microseconds_for([this] {
             for (uint32_t batch = 0; batch < kBatches; ++batch) {
               for (uint32_t i = 1; i <= kBatch; ++i) post(i == kBatch);
               await();
             }
           });
  }

  double latency() {
    return microseconds_for([this] {
      post(true);
      await();
    });
  }

 private:
  Connection connection_;
  ibv_sge segment_;
  ibv_send_wr request_{};
};

void compare_rates(Node& local, Node& remote) {
  Writer plain(local, remote, false);
  Writer dynamic(local, remote, true);
  std::vector<double> plain_rates, dynamic_rates, ratios;
  for (int turn = 0; turn < 201; ++turn) {
    plain_rates.push_back(plain.messages_per_second());
    dynamic_rates.push_back(dynamic.messages_per_second());
    ratios.push_back(dynamic_rates.back() / plain_rates.back());
  }
  std::printf("A busy QP, 64-byte WRITEs a second: %.0f with DCA, %.0f without; ratio %.3f\n",
              median(dynamic_rates), median(plain_rates), median(ratios));
}

// The pool holds one send buffer, so each of two QPs takes it from the other.
void compare_latencies(Node& local, Node& remote) {
  std::array writers{Writer(local, remote, true), Writer(local, remote, true)};
  std::vector<double> detached, attached;
  for (int turn = 0; turn < 501; ++turn) {
    detached.push_back(writers[turn % 2].latency());
    attached.push_back(writers[turn % 2].latency());
  }
  ASSERT_GE(local.counters().at("dca_detaches"), 500);
  std::printf("Post to completion: %.0f us detached, %.0f us attached; ratio %.1f\n",
              median(detached), median(attached), median(detached) / median(attached));
}

}  // namespace
}  // namespace verbs

int main(int argc, char** argv) {
  using namespace verbs;
  if (!start_benchmark(argv + 1, argv + argc)) return 2;
  const hnsxdv_context_attr pool = with_pool({.unit = 8 * kPage});
  Node local(options().local, &pool);
  Node remote(options().remote);
  compare_rates(local, remote);
  compare_latencies(local, remote);
}
