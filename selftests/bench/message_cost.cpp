// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// usage: message-cost write|read|send BYTES PATH_MTU DEPTH COUNT --local=DEV --remote=DEV
//
// Holds both ends of an RC connection, keeps DEPTH messages in flight, and prints the nanoseconds
// that each takes. It yields when it has nothing to poll, so one CPU is enough. Where the clock
// counts instructions, the figure is all that the system spends on a message.
#include <sched.h>

#include <bit>

#include "measure.hpp"

namespace verbs {
namespace {

constexpr int kPollBatch = 64;

struct Work {
  ibv_wr_opcode opcode;
  uint32_t bytes;
  uint32_t path_mtu;
  uint32_t depth;
};

class Stream {
 public:
  explicit Stream(const Work& work)
      : work_(work),
        connection_(Qp(local_, {.depth = work.depth}), Qp(remote_, {.depth = 2 * work.depth}),
                    {.mtu = static_cast<ibv_mtu>(std::countr_zero(work.path_mtu / 128)),
                     .ack_timeout = 18,
                     .rnr_timer = 1}),
        chain_(work.depth) {
    for (ibv_send_wr& request : chain_) {
      request.next = &request == &chain_.back() ? nullptr : &request + 1;
      request.sg_list = &near_sge_;
      request.num_sge = 1;
      request.opcode = work.opcode;
      request.send_flags = IBV_SEND_SIGNALED;
      request.wr.rdma = {far_.address(), far_.rkey};
    }
    post_receives(2 * work.depth);
  }

  // One call fills whatever room there is.
  void move(uint32_t count) {
    for (uint32_t posted = 0, done = 0; done < count;) {
      const uint32_t room = std::min(work_.depth - (posted - done), count - posted);
      ibv_send_wr* refused;
      if (room != 0) {
        ASSERT_FALSE(
            ibv_post_send(connection_.requester.get(), &chain_[work_.depth - room], &refused));
      }
      posted += room;
      const uint32_t completed = reap(connection_.requester.sends());
      done += completed;
      if (work_.opcode == IBV_WR_SEND) post_receives(reap(connection_.responder.receives()));
      if (completed == 0) sched_yield();
    }
  }

  void make_ends_differ() const { far_.scramble(); }
  bool ends_are_equal() const {
    return std::equal(near_.data, near_.data + work_.bytes, far_.data);
  }

 private:
  static uint32_t reap(const Cq& cq) {
    ibv_wc completions[kPollBatch];
    const int count = ibv_poll_cq(cq.get(), kPollBatch, completions);
    if (count < 0 || std::any_of(completions, completions + count,
                                 [](const ibv_wc& wc) { return wc.status != IBV_WC_SUCCESS; }))
      throw std::runtime_error("a message has failed");
    return count;
  }

  void post_receives(uint32_t count) {
    ibv_recv_wr receive{0, nullptr, &far_sge_, 1}, *refused;
    while (count-- > 0)
      ASSERT_FALSE(ibv_post_recv(connection_.responder.get(), &receive, &refused));
  }

  const Work work_;
  Node local_{options().local};
  Node remote_{options().remote};
  const Slice near_ = local_.memory().take(work_.bytes, 4096);
  const Slice far_ = remote_.memory().take(work_.bytes, 4096);
  ibv_sge near_sge_{near_.address(), work_.bytes, near_.lkey};
  ibv_sge far_sge_{far_.address(), work_.bytes, far_.lkey};
  Connection connection_;
  std::vector<ibv_send_wr> chain_;
};

}  // namespace
}  // namespace verbs

int main(int argc, char** argv) {
  using namespace verbs;
  const std::map<std::string_view, ibv_wr_opcode> opcodes{
      {"write", IBV_WR_RDMA_WRITE}, {"read", IBV_WR_RDMA_READ}, {"send", IBV_WR_SEND}};
  const auto number = [argv](int index) { return static_cast<uint32_t>(std::atoi(argv[index])); };
  if (argc < 6 || !opcodes.contains(argv[1]) || !start_benchmark(argv + 6, argv + argc)) {
    std::fprintf(stderr,
                 "usage: %s write|read|send BYTES PATH_MTU DEPTH COUNT --local=DEV --remote=DEV\n",
                 argv[0]);
    return 2;
  }

  const uint32_t count = number(5);
  Stream stream({opcodes.at(argv[1]), number(2), number(3), number(4)});
  stream.move(count / 10 + 1);
  stream.make_ends_differ();
  const double elapsed = microseconds_for([&] { stream.move(count); });
  if (!stream.ends_are_equal()) throw std::runtime_error("the data is wrong");
  std::printf("%.0f\n", 1000 * elapsed / count);
}
