// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// usage: link-load write|read QPS SECONDS | ud|uc MESSAGES | ping MESSAGES --local=DEV --remote=DEV
//
//   write, read  Keeps RC QPs busy with 64 KiB messages, at path MTU 1024 and timeout 14. Prints
//                Mbit/s, the slowest QP's share of the mean, and the number of QPs that failed.
//   ud, uc       Sends a burst of 1 KiB messages. Prints how many completed, and how many arrived.
//   ping         One WRITE at a time, with rdma_cm's timeout. Prints the median and longest ms.
#include <algorithm>
#include <chrono>
#include <numeric>
#include <thread>

#include "support/qp.hpp"

namespace verbs {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// It sleeps between polls, so that the CPUs are the network's.
std::optional<ibv_wc> await(const Cq& cq, Seconds patience) {
  for (const auto end = Clock::now() + patience;;
       std::this_thread::sleep_for(std::chrono::microseconds(500)))
    if (const std::optional<ibv_wc> wc = cq.poll(); wc || Clock::now() > end) return wc;
}

constexpr Seconds kLong{60};

void stream(Node& local, Node& remote, ibv_wr_opcode opcode, uint32_t count, Seconds duration) {
  constexpr uint32_t kMessage = 64 << 10, kOutstanding = 32;
  const auto cq = std::make_shared<Cq>(local, count + kOutstanding);
  const auto unused = std::make_shared<Cq>(remote, 1);
  std::vector<Connection> connections;
  while (connections.size() < count)
    connections.emplace_back(Qp(local, {.cq = cq}), Qp(remote, {.cq = unused}),
                             Path{.ack_timeout = 14});
  Request request{
      .opcode = opcode, .local = {local.take(kMessage)}, .remote = remote.take(kMessage)};
  const auto post = [&](uint64_t index) {
    request.id = index;
    connections[index].requester.post(request);
  };

  std::vector<uint32_t> in_time(count);
  std::vector<bool> failed(count);
  uint64_t completed = 0;
  uint32_t outstanding = 0;
  const auto start = Clock::now();
  for (; outstanding < std::max(count, kOutstanding); outstanding++) post(outstanding % count);
  while (outstanding > 0) {
    const ibv_wc wc = await(*cq, kLong).value();
    const bool ok = wc.status == IBV_WC_SUCCESS;
    completed += ok;
    if (!ok) failed[wc.wr_id] = true;
    if (ok && Clock::now() - start < duration) {
      in_time[wc.wr_id]++;
      post(wc.wr_id);
    } else {
      outstanding--;
    }
  }

  const double mean = std::accumulate(in_time.begin(), in_time.end(), 0.0) / count;
  std::printf(
      "%.1f %.2f %zd\n",
      static_cast<double>(completed * kMessage * 8) / 1e6 / Seconds(Clock::now() - start).count(),
      mean > 0 ? std::ranges::min(in_time) / mean : 0, std::ranges::count(failed, true));
}

void burst(Node& local, Node& remote, ibv_qp_type type, uint32_t count) {
  constexpr uint32_t kMessage = 1024, kGrh = 40;
  Qp sender(local, {.type = type, .depth = count});
  Qp receiver(remote, {.type = type, .depth = count});
  Request request{.local = {local.take(kMessage)}};
  Handle<ibv_ah> address;
  if (type == IBV_QPT_UD) {
    for (const Qp* qp : {&sender, &receiver}) qp->open_for_datagrams();
    ibv_ah_attr route = local.route_to(remote);
    address = own(ibv_create_ah(local.pd(), &route), "ibv_create_ah");
    request.destination = {address.get(), receiver.number(), kQkey};
  } else {
    connect(sender, receiver);
  }

  const Slice room = remote.take(kGrh + kMessage);
  for (uint32_t i = 0; i < count; i++) receiver.receive({i, {room}});
  for (uint32_t i = 0; i < count; i++) sender.post(request);
  uint32_t completed = 0, arrived = 0;
  for (uint32_t i = 0; i < count; i++)
    completed += await(sender.sends(), kLong).value().status == IBV_WC_SUCCESS;
  while (arrived < count && await(receiver.receives(), Seconds(2))) arrived++;
  std::printf("%u %u\n", completed, arrived);
}

void ping(Node& local, Node& remote, uint32_t count) {
  const Connection connection(Qp(local), Qp(remote), {.ack_timeout = 17});
  const Request request{
      .opcode = IBV_WR_RDMA_WRITE, .local = {local.take(64)}, .remote = remote.take(64)};
  std::vector<double> times;
  while (times.size() < count) {
    const auto start = Clock::now();
    connection.requester.post(request);
    ASSERT_EQ(await(connection.requester.sends(), kLong).value().status, IBV_WC_SUCCESS);
    times.push_back(1000 * Seconds(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  std::printf("%.1f %.1f\n", times[count / 2], times.back());
}

}  // namespace
}  // namespace verbs

int main(int argc, char** argv) {
  using namespace verbs;
  GTEST_FLAG_SET(throw_on_failure, true);
  const std::string_view mode = argc > 1 ? argv[1] : "";
  const bool streams = mode == "write" || mode == "read";
  const int first_option = streams ? 4 : 3;
  const int count = argc > first_option ? std::atoi(argv[2]) : 0;
  if (count <= 0 || !(streams || mode == "ud" || mode == "uc" || mode == "ping")) {
    std::fprintf(
        stderr, "usage: %s write|read QPS SECONDS | ud|uc|ping MESSAGES --local=DEV --remote=DEV\n",
        argv[0]);
    return 2;
  }
  if (!parse_options({argv + first_option, argv + argc})) return 2;

  Node local({options().local.name, options().local.gid_index, IBV_MTU_1024});
  Node remote({options().remote.name, options().remote.gid_index, IBV_MTU_1024});
  if (streams)
    stream(local, remote, mode == "read" ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, count,
           Seconds(std::atof(argv[3])));
  else if (mode == "ping")
    ping(local, remote, count);
  else
    burst(local, remote, mode == "ud" ? IBV_QPT_UD : IBV_QPT_UC, count);
}
