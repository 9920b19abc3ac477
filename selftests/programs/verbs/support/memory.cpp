// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/memory.hpp"

#include <algorithm>

#include "support/random.hpp"

namespace verbs {
namespace {

constexpr uint32_t kMinGuard = 16;
constexpr uint32_t kMaxGuard = 31;

void require_within(size_t end, size_t size) { ASSERT_LE(end, size) << "a bug in the test"; }

}  // namespace

Slice Slice::part(uint32_t offset, uint32_t size) const {
  require_within(size_t{offset} + size, length);
  return {memory, data + offset, model + offset, size, lkey, rkey};
}

Slice Slice::through(const ibv_mr& mr) const {
  return {memory, data, model, length, mr.lkey, mr.rkey};
}

Handle<ibv_mr> Slice::register_in(ibv_pd* pd, unsigned access) const {
  return own(ibv_reg_mr(pd, data, length, access), "MR");
}

void Slice::scramble() const {
  fill_randomly({data, length});
  accept_contents();
}

void Slice::store(uint64_t word) const {
  expect_word(word);
  std::memcpy(data, &word, sizeof(word));
}

uint64_t Slice::expected_word() const {
  uint64_t word = 0;
  require_within(sizeof(word), length);
  std::memcpy(&word, model, sizeof(word));
  return word;
}

void Slice::expect_word(uint64_t word) const {
  require_within(sizeof(word), length);
  std::memcpy(model, &word, sizeof(word));
}

void Slice::accept_contents() const { std::copy_n(data, length, model); }

uint32_t total_length(const Slices& slices) {
  uint32_t total = 0;
  for (const Slice& slice : slices) total += slice.length;
  return total;
}

std::vector<ibv_sge> to_sges(const Slices& slices) {
  std::vector<ibv_sge> sges;
  sges.reserve(slices.size());
  for (const Slice& slice : slices) sges.push_back({slice.address(), slice.length, slice.lkey});
  return sges;
}

void expect_copy(const Slices& from, const Slices& to) {
  require_within(total_length(from), total_length(to));
  Bytes message;
  for (const Slice& slice : from) {
    message.insert(message.end(), slice.model, slice.model + slice.length);
  }
  std::span rest(message);
  for (const Slice& slice : to) {
    const size_t size = std::min<size_t>(slice.length, rest.size());
    std::copy_n(rest.begin(), size, slice.model);
    rest = rest.subspan(size);
  }
}

Memory::Memory(ibv_pd* pd, size_t size) : backing_(size) {
  fill_randomly(bytes_);
  model_.assign(bytes_.begin(), bytes_.end());
  mr_ = backing_.register_in(pd, kFullAccess);
}

Slice Memory::take(uint32_t length, size_t alignment) {
  const size_t room = kMaxGuard + alignment + length + kMinGuard;
  require_within(room, bytes_.size());
  if (used_ + room > bytes_.size()) used_ = 0;

  size_t start = used_ + random_between(kMinGuard, kMaxGuard);
  start += -reinterpret_cast<uintptr_t>(&bytes_[start]) % alignment;
  used_ = start + length;

  const Slice slice{this, &bytes_[start], &model_[start], length, mr_->lkey, mr_->rkey};
  slice.scramble();
  return slice;
}

Slices Memory::take_each(const std::vector<uint32_t>& lengths) {
  Slices slices;
  for (const uint32_t length : lengths) slices.push_back(take(length));
  return slices;
}

testing::AssertionResult Memory::matches_model() const {
  if (std::memcmp(bytes_.data(), model_.data(), model_.size()) == 0)
    return testing::AssertionSuccess();
  const auto first = std::mismatch(bytes_.begin(), bytes_.end(), model_.begin());
  const auto last = std::mismatch(bytes_.rbegin(), bytes_.rend(), model_.rbegin());
  return testing::AssertionFailure()
         << "memory differs from offset " << first.first - bytes_.begin() << " (holds "
         << +*first.first << ", should hold " << +*first.second << ") to offset "
         << bytes_.rend() - last.first - 1;
}

}  // namespace verbs
