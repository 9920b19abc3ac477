// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A provider may be older or newer than the driver, so its structures may be shorter or longer.

#include <rdma/ib_user_verbs.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "support/fixture.hpp"
#include "support/recorder.hpp"
#include "uapi/hnsx-abi.h"

namespace verbs {
namespace {

constexpr uint8_t kUnwritten = 0xa5;

template <class T>
void append(Bytes& bytes, const T& value) {
  const auto raw = std::bit_cast<std::array<uint8_t, sizeof(T)>>(value);
  bytes.insert(bytes.end(), raw.begin(), raw.end());
}

class HnsxAbiGrowth : public TwoNodes {
 protected:
  HnsxAbiGrowth() {
    const Recorder recorder;
    model_.emplace(local, kDepth);
    append(request, recorder.last_request<hnsx_ib_create_cq>());
  }

  // Creates a CQ from `request`, and offers the driver this much of `response`. Gives the errno.
  int create_cq(size_t response_size) {
    Bytes out(sizeof(ib_uverbs_create_cq_resp) + 2 * sizeof(hnsx_ib_create_cq_resp), kUnwritten);
    ib_uverbs_create_cq command{};
    command.response = std::bit_cast<uint64_t>(out.data());
    command.cqe = kDepth;
    command.comp_channel = -1;
    const size_t in_size = sizeof(ib_uverbs_cmd_hdr) + sizeof(command) + request.size();
    const size_t out_size = sizeof(ib_uverbs_create_cq_resp) + response_size;

    Bytes in;
    append(in, ib_uverbs_cmd_hdr{IB_USER_VERBS_CMD_CREATE_CQ, static_cast<uint16_t>(in_size / 4),
                                 static_cast<uint16_t>(out_size / 4)});
    std::copy_n(reinterpret_cast<const uint8_t*>(&command), sizeof(command), back_inserter(in));
    in.insert(in.end(), request.begin(), request.end());
    if (write(local.context()->cmd_fd, in.data(), in.size()) < 0) return errno;
    response.assign(out.begin() + sizeof(ib_uverbs_create_cq_resp), out.end());
    return 0;
  }

  bool response_has(uint8_t value, size_t from, size_t to) const {
    return std::all_of(response.data() + from, response.data() + to,
                       [value](uint8_t byte) { return byte == value; });
  }

  Bytes request;
  Bytes response;

 private:
  std::optional<Cq> model_;  // the new CQs borrow its memory, and get no completion
};

TEST_F(HnsxAbiGrowth, WhatARequestLacksCountsAsZero) {
  request.resize(offsetof(hnsx_ib_create_cq, importer));
  EXPECT_EQ(create_cq(sizeof(hnsx_ib_create_cq_resp)), 0);
}

TEST_F(HnsxAbiGrowth, UnknownFieldsOfARequestMustBeZero) {
  append(request, uint64_t{0});
  EXPECT_EQ(create_cq(sizeof(hnsx_ib_create_cq_resp)), 0);
  request.back() = 1;
  EXPECT_EQ(create_cq(sizeof(hnsx_ib_create_cq_resp)), EOPNOTSUPP);
}

TEST_F(HnsxAbiGrowth, AResponseIsCutToFit) {
  constexpr size_t kSize = offsetof(hnsx_ib_create_cq_resp, cap_flags);
  ASSERT_EQ(create_cq(kSize), 0);
  EXPECT_FALSE(response_has(kUnwritten, 0, kSize));
  EXPECT_TRUE(response_has(kUnwritten, kSize, response.size()));
}

TEST_F(HnsxAbiGrowth, UnknownFieldsOfAResponseAreZeroed) {
  constexpr size_t kSize = sizeof(hnsx_ib_create_cq_resp) + sizeof(uint64_t);
  ASSERT_EQ(create_cq(kSize), 0);
  EXPECT_TRUE(response_has(0, sizeof(hnsx_ib_create_cq_resp), kSize));
  EXPECT_TRUE(response_has(kUnwritten, kSize, response.size()));
}

}  // namespace
}  // namespace verbs
