// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// usage: paging-cost --local=DEV --remote=DEV
// Prints a figure on each line, then its column and its row. They are the rate of WRITEs between
// pinned regions and between on-demand ones whose pages are present, and what a fault adds to one.
#include "measure.hpp"
#include "support/plain_region.hpp"

namespace verbs {
namespace {

constexpr size_t kSize = 8 << 20, kMessage = 64 << 10, kDeep = 16;

struct Buffers {
  Buffers(const Connection& connection, unsigned access)
      : from_mr(named(from, {}).register_in(connection.requester.node().pd(), access)),
        to_mr(named(to, {}).register_in(connection.responder.node().pd(), access)) {
    std::ranges::fill(from, 1);
  }

  Request write(size_t from_offset, size_t to_offset, size_t length) const {
    return {.opcode = IBV_WR_RDMA_WRITE,
            .local = {named(from.subspan(from_offset, length), *from_mr)},
            .remote = named(to.subspan(to_offset, length), *to_mr)};
  }

  Mapping from{kSize}, to{kSize};
  Handle<ibv_mr> from_mr, to_mr;
};

void await(const Qp& qp) {
  std::optional<ibv_wc> wc;
  while (!(wc = qp.sends().poll())) continue;
  ASSERT_EQ(wc->status, IBV_WC_SUCCESS);
}

double rate_of(const Qp& qp, const Buffers& buffers) {
  constexpr size_t kMessages = kSize / kMessage;
  return mib_per_second(kSize, microseconds_for([&] {
                          for (size_t index = 0; index < kMessages + kDeep; index++) {
                            if (index >= kDeep) await(qp);
                            if (index < kMessages)
                              qp.post(buffers.write(index * kMessage, index * kMessage, kMessage));
                          }
                        }));
}

// The two take turns, since an emulator's speed drifts.
void compare_rates(const Connection& connection) {
  const Buffers pinned(connection, kFullAccess), paged(connection, kOnDemand);
  rate_of(connection.requester, paged);
  std::vector<double> pinned_rates, paged_rates;
  for (int turn = 0; turn < 9; turn++) {
    pinned_rates.push_back(rate_of(connection.requester, pinned));
    paged_rates.push_back(rate_of(connection.requester, paged));
  }
  std::printf("%f pinned 64 KiB WRITE, MiB/s\n", median(pinned_rates));
  std::printf("%f paged 64 KiB WRITE, MiB/s\n", median(paged_rates));
}

// The process has never touched the target, so the kernel must also find and clear its pages.
void time_faults(const Connection& connection, size_t length) {
  const Buffers buffers(connection, kOnDemand);
  ASSERT_EQ(madvise(buffers.to.data(), kSize, MADV_NOHUGEPAGE), 0);
  std::vector<double> absent, present;
  for (size_t offset = 0; offset < kSize; offset += kMessage) {
    for (std::vector<double>* times : {&absent, &present}) {
      times->push_back(microseconds_for([&] {
        connection.requester.post(buffers.write(0, offset, length));
        await(connection.requester);
      }));
    }
  }
  std::printf("%f fault %zu KiB WRITE to new pages, us\n", median(absent), length >> 10);
  std::printf("%f fault %zu KiB: the fault's share, us\n", median(absent) - median(present),
              length >> 10);
}

}  // namespace
}  // namespace verbs

int main(int argc, char** argv) {
  using namespace verbs;
  if (!start_benchmark(argv + 1, argv + argc)) return 2;
  Node local(options().local), remote(options().remote);
  const Connection connection(Qp(local), Qp(remote), {.mtu = IBV_MTU_4096});
  compare_rates(connection);
  for (const size_t length : {size_t{4096}, kMessage}) time_faults(connection, length);
}
