// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Atomics on 16, 32 and 64 bytes, against GMP's arithmetic.

#include <gmpxx.h>

#include <set>

#include "support/fixture.hpp"

namespace verbs {
namespace {

constexpr std::array<uint32_t, 3> kWidths{16, 32, 64};
const QpShape kRoomy{.sges = 10, .batches = true};

mpz_class number_in(const uint8_t* bytes, uint32_t width) {
  mpz_class number;
  mpz_import(number.get_mpz_t(), width, -1, 1, 0, 0, bytes);
  return number;
}

Bytes bytes_of(const mpz_class& number, uint32_t width) {
  const mpz_class wrapped = number % (mpz_class(1) << 8 * width);
  Bytes bytes(width);
  mpz_export(bytes.data(), nullptr, -1, 1, 0, 0, wrapped.get_mpz_t());
  return bytes;
}

mpz_class random_number(uint32_t width) {
  Bytes bytes(width);
  fill_randomly(bytes);
  return number_in(bytes.data(), width);
}

uint64_t address_of(const Bytes& bytes) { return reinterpret_cast<uintptr_t>(bytes.data()); }

// The two ways of posting one.
enum class Form { PostSend, Direct };

int post(const Qp& qp, Form form, const Slice& result, const Slice& target,
         const Bytes& compare_add, const Bytes& swap = {}) {
  if (form == Form::PostSend) {
    return post_chain(qp.get(), {Request{.opcode = swap.empty() ? IBV_WR_ATOMIC_FETCH_AND_ADD
                                                                : IBV_WR_ATOMIC_CMP_AND_SWP,
                                         .local = {result},
                                         .remote = target,
                                         .compare_add = address_of(compare_add),
                                         .swap = address_of(swap)}})
        .error;
  }
  ibv_qp_ex* extended = ibv_qp_to_qp_ex(qp.get());
  ibv_wr_start(extended);
  extended->wr_id = 0;
  extended->wr_flags = IBV_SEND_SIGNALED;
  if (swap.empty()) {
    hnsxdv_wr_atomic_fetch_add(extended, target.rkey, target.address(), compare_add.data(),
                               result.length);
  } else {
    hnsxdv_wr_atomic_cmp_swp(extended, target.rkey, target.address(), compare_add.data(),
                             swap.data(), result.length);
  }
  ibv_wr_set_sge(extended, result.lkey, result.address(), result.length);
  return ibv_wr_complete(extended);
}

class HnsxWideAtomic : public TwoNodes {
 protected:
  Slice target_holding(const mpz_class& value, uint32_t width) {
    const Slice target = remote.memory().take(width, width);
    std::ranges::copy(bytes_of(value, width), target.data);
    target.accept_contents();
    return target;
  }

  // Without `swap`, an addition. The operands are gone as soon as they have been posted.
  void perform(const Slice& target, const mpz_class& compare_add,
               const std::optional<mpz_class>& swap = {}) {
    const uint32_t width = target.length;
    const Slice result = local.take(width);
    const Form form = width > 8 && random_between(0, 1) ? Form::PostSend : Form::Direct;
    ASSERT_EQ(post(connection.requester, form, result, target, bytes_of(compare_add, width),
                   swap ? bytes_of(*swap, width) : Bytes{}),
              0);

    expect_copy({target}, {result});
    const mpz_class old = number_in(target.model, width);
    if (!swap) std::ranges::copy(bytes_of(old + compare_add, width), target.model);
    if (swap && old == compare_add) std::ranges::copy(bytes_of(*swap, width), target.model);
    ASSERT_TRUE(connection.requester.sends().yields(
        {.opcode = swap ? IBV_WC_COMP_SWAP : IBV_WC_FETCH_ADD, .length = width}));
    ASSERT_EQ(number_in(result.data, width), old);
    ASSERT_EQ(number_in(target.data, width), number_in(target.model, width));
  }

  void expect_failure(const Connection& doomed, const Slice& target, ibv_wc_status status) {
    const Bytes one = bytes_of(1, target.length);
    ASSERT_EQ(post(doomed.requester, Form::PostSend, local.take(target.length), target, one), 0);
    ASSERT_TRUE(doomed.requester.sends().yields({.status = status}));
    ASSERT_TRUE(memory_matches_model());
  }

  const Connection connection = connected(kRoomy);
};

TEST_F(HnsxWideAtomic, TheDeviceReportsEveryWidth) {
  hnsxdv_device_attr attributes{};
  ASSERT_EQ(hnsxdv_query_device(local.context(), &attributes), 0);
  EXPECT_EQ(attributes.atomic_widths, 8 | 16 | 32 | 64);
  EXPECT_EQ(attributes.flags, HNSXDV_DEVICE_FLAGS_DCA);
}

// Often enough to go round the extended SGE ring.
TEST_F(HnsxWideAtomic, RandomOperandsAgreeWithTheReference) {
  for (int round = 0; round < 60; ++round) {
    const uint32_t width = round % 6 == 0 ? 8 : random_of(kWidths);
    const Slice target = target_holding(random_number(width), width);
    perform(target, random_number(width));
    perform(target, number_in(target.model, width), random_number(width));
    perform(target, random_number(width), random_number(width));
  }
}

TEST_F(HnsxWideAtomic, ACarryCrossesEveryWord) {
  for (const uint32_t width : kWidths) {
    for (uint32_t bits = 64; bits <= 8 * width; bits += 64) {
      const mpz_class ones = (mpz_class(1) << bits) - 1;
      perform(target_holding(ones, width), 1);
      perform(target_holding(1, width), ones);
      perform(target_holding(ones, width), ones);
    }
  }
}

TEST_F(HnsxWideAtomic, ASwapComparesEveryWord) {
  for (const uint32_t width : kWidths) {
    const mpz_class value = random_number(width);
    const Slice target = target_holding(value, width);
    for (uint32_t word = 0; word < width / 8; ++word)
      perform(target, value ^ mpz_class(1) << (64 * word + random_between(0, 63)), 0);
  }
}

// The addend touches every word, so a torn or repeated addition gives a value that is no multiple.
TEST_F(HnsxWideAtomic, EightQpsContendForOneValue) {
  constexpr uint32_t kWidth = 64, kQps = 8, kAdditions = 40;
  const mpz_class addend = random_number(kWidth - 2);
  const Slice target = target_holding(0, kWidth);
  std::vector<Connection> connections;
  while (connections.size() < kQps) connections.push_back(connected(kRoomy));

  const Slices results = local.memory().take_each(std::vector(kQps * kAdditions, kWidth));
  for (size_t i = 0; i < results.size(); ++i) {
    const Qp& qp = connections[i % kQps].requester;
    ASSERT_EQ(post(qp, Form::PostSend, results[i], target, bytes_of(addend, kWidth)), 0);
  }
  std::multiset<mpz_class> seen, expected;
  for (size_t i = 0; i < results.size(); ++i) {
    ASSERT_TRUE(connections[i % kQps].requester.sends().yields({.length = kWidth}));
    results[i].accept_contents();
    seen.insert(number_in(results[i].data, kWidth));
    expected.insert(addend * i);
  }
  EXPECT_TRUE(seen == expected);
  std::ranges::copy(bytes_of(addend * results.size(), kWidth), target.model);
}

TEST_F(HnsxWideAtomic, ABadRequestIsRefusedAtPost) {
  const Bytes operand(128);
  const Slice target = remote.memory().take(128, 128);
  for (const Form form : {Form::PostSend, Form::Direct}) {
    for (const uint32_t width : {0, 4, 12, 24, 48, 128})
      EXPECT_EQ(post(connection.requester, form, local.take(width), target, operand), EINVAL);
    EXPECT_EQ(post(connection.requester, form, local.take(16), target, {}), EINVAL);
    EXPECT_EQ(post(connection.requester, form, local.take(16), target, {}, operand), EINVAL);

    for (const auto& [sges, width] : {std::pair{3U, 16U}, {4, 32}, {6, 64}}) {
      const Connection narrow = connected({.sges = sges, .batches = true});
      EXPECT_EQ(post(narrow.requester, form, local.take(width), target, operand), EINVAL);
    }
  }
  perform(target.part(0, 64), 1);
}

TEST_F(HnsxWideAtomic, AMisalignedTargetIsAnInvalidRequest) {
  for (const uint32_t width : kWidths) {
    const Slice target = remote.memory().take(2 * width, width).part(width / 2, width);
    expect_failure(connected(kRoomy), target, IBV_WC_REM_INV_REQ_ERR);
  }
}

TEST_F(HnsxWideAtomic, BothTheQpAndTheRegionMustAllowIt) {
  const Slice target = remote.memory().take(64, 64);
  const unsigned all_but = kRemoteAccess & ~IBV_ACCESS_REMOTE_ATOMIC;
  expect_failure(connected(kRoomy, {.access = all_but}), target, IBV_WC_REM_INV_REQ_ERR);

  const auto closed = target.register_in(remote.pd(), all_but | IBV_ACCESS_LOCAL_WRITE);
  expect_failure(connected(kRoomy), target.through(*closed), IBV_WC_REM_ACCESS_ERR);
  const auto cut_short = target.part(0, 56).register_in(remote.pd(), kFullAccess);
  expect_failure(connected(kRoomy), target.through(*cut_short), IBV_WC_REM_ACCESS_ERR);
}

using ToRxeWideAtomic = HnsxWideAtomic;

TEST_F(ToRxeWideAtomic, EndsInAnError) {
  expect_failure(connected(kRoomy, {.ack_timeout = 12}), remote.memory().take(16, 16),
                 IBV_WC_RETRY_EXC_ERR);
}

}  // namespace
}  // namespace verbs
