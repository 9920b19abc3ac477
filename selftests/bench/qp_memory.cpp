// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a connected RC QP costs the whole system, and how long its life takes.
//
// The QPs have 256 send entries of 4 SGEs, and share an SRQ and a CQ. All traffic is checked.

#include <fstream>

#include "measure.hpp"

namespace verbs {
namespace {

// Free pages on the CPUs' own lists, of which there can be tens of MiB, are not in MemAvailable.
double available_kib() {
  const auto sum_of = [](const char* path, std::string_view key) {
    std::ifstream file(path);
    double sum = 0;
    for (std::string word; file >> word;)
      if (double value = 0; word == key && file >> value) sum += value;
    return sum;
  };
  return sum_of("/proc/meminfo", "MemAvailable:") +
         sum_of("/proc/zoneinfo", "count:") * getpagesize() / 1024;
}

void exchange(const Qp& from, const Qp& to) {
  const Slices source = from.node().memory().take_each({64, 64, 64, 64});
  const Slice buffer = to.node().take(256);
  expect_copy(source, {buffer});
  to.receive({.into = {buffer}});
  from.post({.local = source});
  for (int completions = 0; completions < 2; ++completions)
    ASSERT_EQ(from.sends().next().status, IBV_WC_SUCCESS);
  ASSERT_EQ(std::memcmp(buffer.data, buffer.model, buffer.length), 0);
}

void read_from(const Qp& responder, const Qp& requester) {
  const Slice source = responder.node().take(64);
  const Slice buffer = requester.node().take(64);
  expect_copy({source}, {buffer});
  requester.post({.opcode = IBV_WR_RDMA_READ, .local = {buffer}, .remote = source});
  ASSERT_EQ(requester.sends().next().status, IBV_WC_SUCCESS);
  ASSERT_EQ(std::memcmp(buffer.data, buffer.model, buffer.length), 0);
}

enum class Traffic {
  OneWay,    // one QP of each connection sends a message
  BothWays,  // each QP does
  Reads,     // each QP answers a READ, and from then on remembers its latest replies
};

std::optional<Traffic> traffic_named(std::string_view name) {
  if (name == "one-way") return Traffic::OneWay;
  if (name == "both-ways") return Traffic::BothWays;
  if (name == "reads") return Traffic::Reads;
  return {};
}

void measure(size_t count, Traffic traffic) {
  Node node(options().local);
  const Srq srq(node, 256);
  const QpShape shape{.depth = 256, .sges = 4, .srq = &srq, .cq = std::make_shared<Cq>(node, 256)};
  std::vector<Qp> qps;
  qps.reserve(count);
  const auto for_each_qp = [count](auto action) {
    return microseconds_for([&] {
             for (size_t i = 0; i < count; ++i) action(i);
           }) /
           count;
  };

  const double before = available_kib();
  const double create = for_each_qp([&](size_t) { qps.emplace_back(node, shape); });
  const double join = for_each_qp([&](size_t i) {
    if (i % 2) connect(qps[i - 1], qps[i]);
  });
  const size_t stride = traffic == Traffic::OneWay ? 2 : 1;
  const auto use = traffic == Traffic::Reads ? read_from : exchange;
  const double send = stride * for_each_qp([&](size_t i) {
                        if (i % stride == 0) use(qps[i], qps[i ^ 1]);
                      });
  const double used = before - available_kib();
  const double destroy = for_each_qp([&](size_t) { qps.pop_back(); });
  std::printf(
      "%7zu QPs: %6.2f KiB each; us to create %.0f, connect %.0f, send %.0f, destroy %.0f\n", count,
      used / count, create, join, send, destroy);
}

}  // namespace
}  // namespace verbs

int main(int argc, char** argv) {
  const long count = argc > 1 ? std::atol(argv[1]) : 0;
  const std::optional traffic = verbs::traffic_named(argc > 2 ? argv[2] : "");
  if (count < 2 || count % 2 != 0 || !traffic || !verbs::start_benchmark(argv + 3, argv + argc)) {
    std::fputs("usage: qp-memory EVEN_COUNT one-way|both-ways|reads --local=DEV --remote=DEV\n",
               stderr);
    return 2;
  }
  verbs::measure(count, *traffic);
}
