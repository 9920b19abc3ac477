// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Whether many QPs share the device as well as one uses it, and whether idle ones cost anything.

#include <fstream>
#include <numeric>
#include <thread>

#include "measure.hpp"

namespace verbs {
namespace {

constexpr uint32_t kMessage = 65536;
constexpr size_t kActive = 1000, kIdle = 10'000;

class Crowd {
 public:
  Crowd(Node& local, Node& remote)
      : local_(local),
        remote_(remote),
        cq_(std::make_shared<Cq>(local, kIdle)),
        remote_cq_(std::make_shared<Cq>(remote, 1)),
        source_(local.take(kMessage)),
        target_(remote.take(kMessage)) {}

  void grow_to(size_t count) {
    while (connections_.size() < count)
      connections_.emplace_back(Qp(local_, {.cq = cq_}), Qp(remote_, {.cq = remote_cq_}),
                                Path{.mtu = IBV_MTU_4096});
  }

  // Keeps `depth` WRITEs outstanding on each of the first QPs until `total` have completed. Gives
  // how many of those each QP had.
  std::vector<size_t> write(size_t qps, size_t depth, size_t total, uint32_t size = kMessage) {
    std::vector<size_t> completed(qps);
    for (size_t i = 0; i < qps * depth; ++i) post(i % qps, size);
    for (size_t i = 0; i < total; ++i) {
      const size_t qp = await();
      ++completed[qp];
      post(qp, size);
    }
    for (size_t i = 0; i < qps * depth; ++i) await();
    return completed;
  }

 private:
  void post(size_t qp, uint32_t size) {
    ibv_sge segment{source_.address(), size, source_.lkey};
    ibv_send_wr request{};
    request.wr_id = qp;
    request.sg_list = &segment;
    request.num_sge = 1;
    request.opcode = IBV_WR_RDMA_WRITE;
    request.send_flags = IBV_SEND_SIGNALED;
    request.wr.rdma = {target_.address(), target_.rkey};
    ibv_send_wr* refused = nullptr;
    ASSERT_EQ(ibv_post_send(connections_[qp].requester.get(), &request, &refused), 0);
  }

  size_t await() const {
    ibv_wc wc{};
    while (ibv_poll_cq(cq_->get(), 1, &wc) == 0) continue;
    EXPECT_EQ(wc.status, IBV_WC_SUCCESS);
    return wc.wr_id;
  }

  Node& local_;
  Node& remote_;
  const std::shared_ptr<Cq> cq_;
  const std::shared_ptr<Cq> remote_cq_;
  const Slice source_;
  const Slice target_;
  std::vector<Connection> connections_;
};

void compare_rates(Crowd& crowd) {
  constexpr size_t kEach = 3;
  crowd.grow_to(kActive);
  std::vector<double> alone, together, ratios;
  size_t least = kEach;
  for (int turn = 0; turn < 5; ++turn) {
    const auto rate = [&](size_t qps, size_t depth, size_t total) {
      return mib_per_second((total + qps * depth) * kMessage, microseconds_for([&] {
                              least =
                                  std::min(least, std::ranges::min(crowd.write(qps, depth, total)));
                            }));
    };
    alone.push_back(rate(1, kDepth, kEach * kActive));
    together.push_back(rate(kActive, 1, kEach * kActive));
    ratios.push_back(together.back() / alone.back());
  }
  std::printf("64 KiB WRITEs, MiB/s: %.0f on %zu QPs, %.0f on one; ratio %.2f (%.2f-%.2f)\n",
              median(together), kActive, median(alone), median(ratios), std::ranges::min(ratios),
              std::ranges::max(ratios));
  std::printf("While the mean QP completed %zu, the slowest completed %zu\n", kEach, least);
}

// The engine works only in tasklets, in the receive softirq and in its polling thread.
uint64_t softirqs_so_far() {
  std::ifstream file("/proc/softirqs");
  uint64_t sum = 0;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    if (std::string name; words >> name && (name == "TASKLET:" || name == "NET_RX:"))
      sum = std::accumulate(std::istream_iterator<uint64_t>(words), {}, sum);
  }
  return sum;
}

// In hundredths of a second, of all CPUs: user, nice and system time, then that in interrupts.
uint64_t busy_ticks_so_far() {
  std::ifstream file("/proc/stat");
  std::string name;
  std::array<uint64_t, 7> ticks{};
  file >> name;
  for (uint64_t& each : ticks) file >> each;
  return ticks[0] + ticks[1] + ticks[2] + ticks[5] + ticks[6];
}

void watch_idle(const char* label) {
  constexpr std::chrono::seconds kSettling(2), kWatch(5);
  std::this_thread::sleep_for(kSettling);
  const uint64_t softirqs = softirqs_so_far();
  const uint64_t ticks = busy_ticks_so_far();
  std::this_thread::sleep_for(kWatch);
  const uint64_t busy = busy_ticks_so_far() - ticks;
  std::printf("Idle for %ld s %s: %lu ms of CPU, %lu tasklet and receive softirqs\n",
              kWatch.count(), label, 10 * busy, softirqs_so_far() - softirqs);
}

}  // namespace
}  // namespace verbs

int main(int argc, char** argv) {
  using namespace verbs;
  if (!start_benchmark(argv + 1, argv + argc)) return 2;
  Node local(options().local);
  Node remote(options().remote);
  Crowd crowd(local, remote);
  watch_idle("with no QP");
  compare_rates(crowd);
  crowd.grow_to(kIdle);
  crowd.write(kIdle, 1, 0, 64);
  watch_idle("with 10,000 QPs on each device, all used once");
}
