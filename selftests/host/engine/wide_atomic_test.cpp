// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Wide atomics: their packets, and what the context's bits and a bad peer do to them.
#include "fixture.hpp"

namespace hnsx::test {
namespace {

// Where Mr::kStart reaches a multiple of 64.
constexpr u32 kAligned = 24;

class WideAtomic : public Scripted {
 protected:
  Header addition(u32 psn, u32 width) const {
    return {.operation = Operation::WideFetchAdd,
            .psn = psn,
            .rkey = mr.key(),
            .dma_length = width,
            .address = Mr::kStart + kAligned};
  }

  static Bytes number(u8 value, u32 width) {
    Bytes bytes(width);
    bytes[0] = value;
    return bytes;
  }
};

TEST_F(WideAtomic, TheRequestHasARethAndTheOperandsAsPayload) {
  const Bytes swap = pattern(16, 1), compare = pattern(16, 2);
  qp.post_wide_atomic(request(WqeOpcode::CompareSwap, {0x1122334455667780, 0, 0xaabbccdd}),
                      mr.sge(0, 16), swap, compare);
  const Bytes frame = peer.listen().at(0).frame;
  const auto at = [&frame](size_t offset, size_t size) {
    constexpr size_t kBth = 28;
    return Bytes(&frame.at(kBth + offset), &frame.at(kBth + offset + size));
  };
  EXPECT_EQ(at(0, 1), Bytes{0xc0});
  EXPECT_EQ(at(12, 16), (Bytes{0x11, 0x22, 0x33, 0x44, 0x55, 0x66, 0x77, 0x80, 0xaa, 0xbb, 0xcc,
                               0xdd, 0, 0, 0, 16}));
  EXPECT_EQ(at(28, 16), swap);
  EXPECT_EQ(at(44, 16), compare);
  EXPECT_EQ(frame.size(), 28 + 60 + 4U);
}

TEST_F(WideAtomic, ADuplicateGetsTheSavedResult) {
  for (int lap = 0; lap < 2; lap++) {
    for (u32 psn = 0; psn < 16; psn++) {
      const auto answer = peer.send(qp, addition(psn, 64), number(1, 64)).at(0);
      EXPECT_EQ(answer.frame.at(28), 0xc2);
      EXPECT_EQ(answer.payload, number(psn, 64));
    }
  }
  EXPECT_EQ(mr.read(kAligned, 64), number(16, 64));
}

TEST_F(WideAtomic, TheFirstKeepsTheResultsOfPlainOnes) {
  mr.write(kAligned, number(7, 64));
  Header plain = addition(0, 0);
  plain.operation = Operation::FetchAdd;
  plain.swap_add = 1;
  for (int lap = 0; lap < 2; lap++) {
    EXPECT_EQ(peer.send(qp, plain).at(0).header.original, 7U);
    EXPECT_EQ(peer.send(qp, addition(1, 64), number(1, 64)).at(0).payload, number(8, 64));
  }
}

TEST_F(WideAtomic, AMalformedRequestChangesNothing) {
  for (const auto& [width, bytes] : {std::pair{8U, 8U}, {24, 24}, {128, 128}, {16, 32}, {64, 0}}) {
    Qp victim(device);
    victim.connect(peer.address(), Peer::kQpn);
    EXPECT_EQ(peer.send(victim, addition(0, width), pattern(bytes)).at(0).header.syndrome,
              syndrome_of(NakCode::InvalidRequest));
  }
  EXPECT_TRUE(mr.untouched());
}

TEST_F(WideAtomic, AnAnswerOfAnotherWidthIsABadResponse) {
  qp.post_wide_atomic(request(WqeOpcode::FetchAdd, {}), mr.sge(0, 32), number(1, 32));
  peer.listen();
  peer.send(qp, {.operation = Operation::WideAtomicAck}, pattern(64));
  EXPECT_EQ(next_send(qp).status(), CqeStatus::BadResponse);
  EXPECT_TRUE(mr.untouched());
}

using WideAtomicRights = BothWires;

TEST_P(WideAtomicRights, WithoutExtAteOnlyPlainAtomicsRun) {
  Link link(near, far, with(QPC_EXT_ATE, false));
  const SendWqe addition = request(WqeOpcode::FetchAdd, link.remote.sge(kAligned, 0));
  EXPECT_EQ(perform(link.client, addition, {link.local.sge(0, 8)}), CqeStatus::Success);
  link.client.post_wide_atomic(addition, link.local.sge(0, 16), pattern(16));
  EXPECT_EQ(next_send(link.client).status(), CqeStatus::RemoteInvalidRequest);
  EXPECT_TRUE(link.remote.untouched());
}

INSTANTIATE_FOR_BOTH_WIRES(WideAtomicRights);

}  // namespace
}  // namespace hnsx::test
