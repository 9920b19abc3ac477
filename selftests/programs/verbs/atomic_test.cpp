// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Fetch-and-add and compare-and-swap.

#include <algorithm>
#include <future>
#include <numeric>

#include "support/fixture.hpp"

namespace verbs {
namespace {

class Atomic : public TwoNodes {
 protected:
  // Each QP, from a thread of its own, adds 1 to one counter. No two may see the same value.
  void contend(uint32_t qps, uint32_t additions) {
    const Slice counter = remote.memory().take_word();
    counter.store(0);
    std::vector<Connection> connections;
    std::vector<Slices> results(qps);
    for (Slices& words : results) {
      connections.push_back(connected({.depth = additions}));
      while (words.size() < additions) words.push_back(local.memory().take_word());
    }

    std::vector<std::future<void>> threads;
    for (uint32_t i = 0; i < qps; ++i) {
      threads.push_back(std::async(
          std::launch::async, [&, i] { add_ones(connections[i].requester, counter, results[i]); }));
    }
    for (std::future<void>& thread : threads) thread.get();

    std::vector<uint64_t> seen;
    for (const Slices& words : results) {
      for (const Slice& word : words) {
        word.accept_contents();
        seen.push_back(word.expected_word());
      }
      ASSERT_TRUE(std::is_sorted(seen.end() - additions, seen.end()));
    }
    std::sort(seen.begin(), seen.end());
    std::vector<uint64_t> each_once(seen.size());
    std::iota(each_once.begin(), each_once.end(), 0);
    ASSERT_EQ(seen, each_once);
    counter.expect_word(seen.size());
    ASSERT_TRUE(memory_matches_model());
  }

 private:
  static void add_ones(const Qp& qp, const Slice& counter, const Slices& results) {
    for (uint64_t id = 0; id < results.size(); ++id) {
      qp.post({.id = id,
               .opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
               .local = {results[id]},
               .remote = counter,
               .compare_add = 1});
    }
    for (uint64_t id = 0; id < results.size(); ++id) ASSERT_TRUE(qp.sends().yields({.id = id}));
  }
};

using DataPathAtomic = Atomic;
using CommonAtomic = Atomic;
using HnsxAtomic = Atomic;

TEST_F(DataPathAtomic, FetchAndAddCarriesAndWraps) {
  const Connection connection = connected();
  Traffic traffic(connection);
  const Slice word = remote.memory().take_word();
  word.store(0xffff'ffff);
  for (const uint64_t addend : {1UL, 0UL, ~0UL, 0x0102'0304'0506'0708UL, 1UL << 63, 1UL << 63}) {
    traffic.atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, word, addend);
  }
  ASSERT_TRUE(traffic.succeeds());
}

TEST_F(DataPathAtomic, CompareAndSwapLooksAtEveryByte) {
  const Connection connection = connected();
  Traffic traffic(connection);
  const Slice word = remote.memory().take_word();
  for (unsigned byte = 0; byte < sizeof(uint64_t); ++byte) {
    const uint64_t value = word.expected_word();
    traffic.atomic(IBV_WR_ATOMIC_CMP_AND_SWP, word, value ^ (1UL << (8 * byte)), random_word());
    traffic.atomic(IBV_WR_ATOMIC_CMP_AND_SWP, word, value, random_word());
  }
  ASSERT_TRUE(traffic.succeeds());
}

// On a lossy link, this shows that a repeated request is answered but not executed again.
TEST_F(DataPathAtomic, EachAdditionHappensOnce) { contend(3, 40); }

TEST_F(CommonAtomic, ManyQpsContendForOneWord) { contend(6, 200); }

// rxe's provider refuses to post it.
TEST_F(HnsxAtomic, MisalignedTargetIsAnInvalidRequest) {
  for (const ibv_wr_opcode opcode : kAtomics) {
    for (const uint32_t offset : {1, 4}) {
      SCOPED_TRACE(label(name_of(opcode), "at offset", offset));
      const Connection connection = connected();
      const Slice word = remote.memory().take(16, 8).part(offset, 8);
      connection.requester.post({.opcode = opcode,
                                 .local = {local.memory().take_word()},
                                 .remote = word,
                                 .compare_add = word.expected_word()});
      ASSERT_TRUE(connection.requester.sends().yields({.status = IBV_WC_REM_INV_REQ_ERR}));
      ASSERT_TRUE(memory_matches_model());
    }
  }
}

}  // namespace
}  // namespace verbs
