// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What one packet costs the two engines that send, receive and acknowledge it.
#include "meter.hpp"
#include "rig/qp.hpp"

namespace hnsx::test {
namespace {

using namespace hw;

constexpr u32 kMessages = 32;

void measure(benchmark::State& state, const char* name, WqeOpcode opcode, u32 size, Mtu mtu) {
  sim::Network network;
  Device near(network, ipv4(1));
  Device far(network, ipv4(2));
  const auto with_mtu = [mtu](QpChange& change) { hr_reg_write(change, QPC_MTU, mtu); };
  Qp client(near, with_mtu);
  Qp server(far, with_mtu);
  client.connect(far.address(), server.qpn);
  server.connect(near.address(), client.qpn);
  const Mr local(near, size);
  const Mr remote(far, size);
  SendWqe wqe = queue::begin_wqe(opcode, queue::kSendSignaled);
  queue::set_remote(wqe, Mr::kStart, remote.key());

  Meter meter(state, name);
  while (state.KeepRunningBatch(kMessages * div_round_up(size, bytes_of(mtu)))) {
    u64 doorbell = 0;
    for (u32 i = 0; i < kMessages; i++) doorbell = client.stage(wqe, {local.all()});
    u32 completed = 0;
    meter([&] {
      near.ring(doorbell);
      sim::require(sim::run_until([&] {
                     while (const std::optional<Completion> completion = client.poll_send())
                       completed += completion->status() == CqeStatus::Success;
                     return completed == kMessages;
                   }),
                   "every message completes");
    });
  }
}

void add(const char* name, WqeOpcode opcode, u32 size, Mtu mtu) {
  benchmark::RegisterBenchmark(name, measure, name, opcode, size, mtu)->UseManualTime();
}

const bool kRegistered = [] {
  add("packet/write_64", WqeOpcode::Write, 64, Mtu::B1024);
  add("packet/write_mtu_1024", WqeOpcode::Write, 65536, Mtu::B1024);
  add("packet/write_mtu_4096", WqeOpcode::Write, 65536, Mtu::B4096);
  add("packet/read_mtu_4096", WqeOpcode::Read, 65536, Mtu::B4096);
  return true;
}();

}  // namespace
}  // namespace hnsx::test
