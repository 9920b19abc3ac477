// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// usage: links-bench PLOT_DATA_FILE
// The engine on simulated links, which a guest is too slow or too small for. Time is simulated, so
// the figures are the same on every machine.
#include <cstdio>
#include <string>

#include "rig/load.hpp"

namespace hnsx::test {
namespace {

using hw::WqeOpcode;
using sim::kMicrosecond;
using sim::kMillisecond;
using sim::kSecond;

constexpr u64 kMegabit = 1'000'000, kGigabit = 1000 * kMegabit;

struct Scenario {
  std::string name;
  sim::Bottleneck link{20 * kMegabit};
  bool in_sender = false;
  u64 latency = 50 * kMicrosecond;
  sim::Faults faults = {};
  u32 senders = 1;
  u32 qps = 1;
  u32 message = 64 << 10;
  u32 depth = 32;
  u64 duration = 10 * kSecond;  // after a warm-up of half as long
  bool plain_responder = false;
};

Gid address_of(u32 host) {
  Gid address = ipv4(host & 0xff);
  address[14] += host >> 8;
  return address;
}

// All the data flows towards the hub: it is written to, or it reads.
void measure(const Scenario& scenario, WqeOpcode opcode) {
  sim::Network network;
  (scenario.in_sender ? network.in_sender : network.in_router) = scenario.link;
  network.latency = scenario.latency;
  network.faults = scenario.faults;
  Device hub(network, address_of(0));
  const PlainResponder plain(network, address_of(1000));
  std::deque<Device> others;
  std::deque<Load> loads;
  std::vector<Load*> all;
  const Load::Shape shape{opcode, scenario.qps, scenario.message, scenario.depth};
  while (others.size() < scenario.senders) {
    Device& other = others.emplace_back(network, address_of(others.size() + 1));
    all.push_back(scenario.plain_responder    ? &loads.emplace_back(other, plain, shape)
                  : opcode == WqeOpcode::Read ? &loads.emplace_back(hub, other, shape)
                                              : &loads.emplace_back(other, hub, shape));
  }

  constexpr u32 kSteps = 2000;
  Load::run(all, scenario.duration / 2, kSteps / 2);
  for (Load& load : loads) load.restart();
  Load::run(all, scenario.duration, kSteps);

  double total = 0, least = 1e30;
  u32 failed = 0;
  for (const Load& load : loads) {
    total += load.bits_per_second();
    least = std::min(least, load.bits_per_second() * load.least_share());
    failed += load.failed_qps();
  }
  u64 frames = 0, drops = 0;
  const auto count = [&](const hnsx_port& port) {
    const sim::LinkQueue& queue = scenario.in_sender ? port.own_queue : port.router_queue;
    frames += queue.frames;
    drops += queue.drops;
  };
  count(hub.port());
  count(plain.port());
  for (Device& other : others) count(other.port());
  std::printf(" %5.0f%% %5.2f %5.1f%% %4u",
              100 * total / static_cast<double>(scenario.link.bits_per_second),
              least * scenario.senders / total,
              100.0 * static_cast<double>(drops) / static_cast<double>(frames), failed);
}

std::vector<Scenario> scenarios() {
  std::vector<Scenario> all;
  for (const u32 qps : {1, 16, 128}) {
    const std::string name = "20 Mbit/s, " + std::to_string(qps) + " QPs";
    all.push_back({.name = name, .qps = qps, .message = 16 << 10});
    all.push_back({.name = name + ", the sender's queue",
                   .in_sender = true,
                   .qps = qps,
                   .message = 16 << 10});
    all.push_back({.name = name + ", a queue of 1 MiB",
                   .link = {20 * kMegabit, 1 << 20},
                   .qps = qps,
                   .message = 16 << 10});
    all.push_back({.name = name + ", a plain responder",
                   .qps = qps,
                   .message = 16 << 10,
                   .plain_responder = true});
  }
  all.push_back({.name = "20 Mbit/s, 16 QPs, ECN",
                 .link = {20 * kMegabit, 100 << 10, 5 * kMillisecond},
                 .qps = 16,
                 .message = 16 << 10});
  for (const auto& [name, faults] :
       {std::pair{"0.1% loss", sim::Faults{.loss = 0.001}},
        {"1% loss", {.loss = 0.01}},
        {"5% loss", {.loss = 0.05}},
        {"2% 2 ms late", {.reordering = 0.02, .lateness = 2 * kMillisecond}}})
    all.push_back({.name = std::string("20 Mbit/s, 2 ms, ") + name,
                   .latency = kMillisecond,
                   .faults = faults});
  all.push_back({.name = "20 Mbit/s, 8 senders", .senders = 8, .message = 16 << 10});
  all.push_back({.name = "100 Mbit/s, 50 ms",
                 .link = {100 * kMegabit, 640 << 10},
                 .latency = 25 * kMillisecond});
  all.push_back({.name = "100 Mbit/s, 50 ms, the sender's queue",
                 .link = {100 * kMegabit, 640 << 10},
                 .in_sender = true,
                 .latency = 25 * kMillisecond});
  all.push_back({.name = "100 Mbit/s, 50 ms, a queue of 100 KiB",
                 .link = {100 * kMegabit},
                 .latency = 25 * kMillisecond});
  all.push_back({.name = "100 Mbit/s, 100 ms",
                 .link = {100 * kMegabit, 1280 << 10},
                 .latency = 50 * kMillisecond,
                 .depth = 63});
  all.push_back({.name = "100 Gbit/s, 20 us",
                 .link = {100 * kGigabit, 1 << 20},
                 .latency = 10 * kMicrosecond,
                 .duration = 10 * kMillisecond});
  for (const u64 mark_after : {u64{0}, kMillisecond})
    all.push_back({.name = std::string("10 Gbit/s, 256 senders") + (mark_after ? ", ECN" : ""),
                   .link = {10 * kGigabit, 2 << 20, mark_after},
                   .latency = 10 * kMicrosecond,
                   .senders = 256,
                   .message = 16 << 10,
                   .duration = 400 * kMillisecond});
  return all;
}

// Three hosts write to one. Each line has the time, then each host's window and goodput.
void trace_flows(std::FILE* file) {
  constexpr u32 kHosts = 3, kIntervals = 120;
  constexpr u64 kInterval = 500 * kMillisecond;
  sim::Network network;
  network.in_router = {20 * kMegabit};
  network.latency = 5 * kMillisecond;
  Device hub(network, address_of(0));
  std::deque<Device> hosts;
  std::array<std::optional<Load>, kHosts> loads;
  while (hosts.size() < kHosts) hosts.emplace_back(network, address_of(hosts.size() + 1));

  for (u32 interval = 0; interval < kIntervals; interval++) {
    std::vector<Load*> active;
    for (u32 host = 0; host < kHosts; host++) {
      if (interval == 20 * host)
        loads[host].emplace(hosts[host], hub, Load::Shape{.message = 8 << 10});
      if (interval == 80 + 20 * host) loads[host].reset();
      if (loads[host]) active.emplace_back(&*loads[host])->restart();
    }
    Load::run(active, kInterval, 100);
    std::fprintf(file, "%.1f", static_cast<double>((interval + 1) * kInterval) / kSecond);
    for (u32 host = 0; host < kHosts; host++) {
      if (loads[host])
        std::fprintf(file, " %lu %.2f", window_towards(hosts[host], hub) >> 10,
                     loads[host]->bits_per_second() / kMegabit);
      else
        std::fprintf(file, " NaN NaN");
    }
    std::fprintf(file, "\n");
  }
}

}  // namespace
}  // namespace hnsx::test

int main(int argc, char** argv) {
  using namespace hnsx::test;
  std::FILE* plot = argc == 2 ? std::fopen(argv[1], "w") : nullptr;
  if (plot == nullptr) {
    std::fprintf(stderr, "usage: %s PLOT_DATA_FILE\n", argv[0]);
    return 2;
  }
  std::printf(
      "\nSimulated links: goodput as a share of the link; the slowest QP against the mean;\n"
      "frames dropped at the bottleneck; QPs that failed\n%-44s %-25s %s\n",
      "", "  WRITE", "  READ");
  for (const Scenario& scenario : scenarios()) {
    std::printf("%-44s", scenario.name.c_str());
    for (const WqeOpcode opcode : {WqeOpcode::Write, WqeOpcode::Read}) measure(scenario, opcode);
    std::printf("\n");
    std::fflush(stdout);
  }
  trace_flows(plot);
  return std::fclose(plot);
}
