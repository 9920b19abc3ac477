// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Tests two RDMA devices against each other through public libibverbs.

#include <gtest/gtest.h>

#include <iostream>

#include "support/options.hpp"

namespace {

constexpr char kUsage[] =
    R"(usage: hnsx-verbs-test --local=DEV[:GID_INDEX] --remote=DEV[:GID_INDEX] [OPTION...]

The local device makes the requests. The two may be the same; both ports need an MTU of 4096.
The default GID is a device's first for RoCEv2 over IPv4.

  --seed=N         for payloads, sizes and PSNs (default 1)
  --ack-timeout=N  4.096 us * 2^N (default 17); lower it on a link that loses packets
  --memory=KIND    pinned (default), dmabuf, or paged on demand: private, shared or implicit
  --disturb        a thread keeps taking those pages away, and keeps their contents
  --gtest_filter=  'DataPath*'  holds for any two RoCE devices, even on a lossy link
                   'Common*'    holds for hnsx and for rxe, on a link that loses nothing
                   'Hnsx*'      hnsx's own choices, and rules that rxe does not keep
                   'ToRxe*'     what hnsx gets when it asks rxe for what rxe lacks
                   'Faults.*'   resets the local device; see faults_test.cpp
                   'FaultsOf*'  users and peers that misbehave; see guest/hostile.sh
                   'Cgroup.*'   runs into a memory limit; see guest/containers.sh
                   'Card.*'     holds for a card, and for the engine when it imitates one
                   'Hip09*'     likewise, for a hip09; see guest/card.sh
                   'Dmabuf*'    needs /dev/udmabuf
                   'OnDisk*'    needs a TMPDIR on a file system that it may freeze
                   'Newer*'     needs a later libibverbs than Debian 12's; see guest/newer_verbs.sh
                   'Counts*'    fills the local device; see counts_test.cpp
)";

// Makes a failed ASSERT in a helper end the whole test.
class ThrowOnFatalFailure : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.fatally_failed()) throw testing::AssertionException(result);
  }
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (!GTEST_FLAG_GET(list_tests) && !verbs::parse_options({argv + 1, argv + argc})) {
    std::cerr << kUsage;
    return 2;
  }
  testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  tests.listeners().Append(new ThrowOnFatalFailure);
  const int status = RUN_ALL_TESTS();
  if (tests.test_to_run_count() == 0) {
    std::cerr << "error: the filter matches no test\n";
    return 2;
  }
  return status;
}
