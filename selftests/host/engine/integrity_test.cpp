// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Protection information in transfers: seeded combinations of domains and lists, on a network that
// loses packets and by local copy, against a model that works on whole buffers.
#include "hw/integrity.hpp"

#include <deque>

#include "engine/memory/guard.h"
#include "fixture.hpp"

namespace hnsx::test {
namespace {

// Bytes that lie in pieces of random lengths, each an allocation of its own.
class Scattered {
 public:
  Scattered(const Bytes& bytes, std::mt19937& random) {
    for (u32 start = 0, end; start < bytes.size(); start = end) {
      end = std::min<u32>(bytes.size(), start + 1 + random() % (bytes.size() / 4));
      const Bytes& piece = pieces_.emplace_back(bytes.begin() + start, bytes.begin() + end);
      PiExtent& extent = extents_.emplace_back();
      hr_reg_write(extent, PI_EXTENT_ADDR, dma_of(piece.data()));
      hr_reg_write(extent, PI_EXTENT_START, start);
      hr_reg_write(extent, PI_EXTENT_END, end);
    }
  }

  void describe(PiList& list) const {
    hr_reg_write(list, PI_LIST_ADDR, dma_of(extents_.data()));
    hr_reg_write(list, PI_LIST_EXTENTS, extents_.size());
  }

  Bytes read() const {
    Bytes bytes;
    for (const Bytes& piece : pieces_) bytes.insert(bytes.end(), piece.begin(), piece.end());
    return bytes;
  }

 private:
  std::deque<Bytes> pieces_;
  std::vector<PiExtent> extents_;
};

struct Case {
  explicit Case(std::mt19937& random) : block(random() % 3 == 0 ? 4096 : 512) {
    data = pattern(block * (block == 512 ? 9 : 3), random());
    const u32 mode = random() % 4;
    if (mode != 0) memory = any_domain(random);
    if (mode != 1) wire = mode == 2 ? memory : any_domain(random);
  }

  static PiDomain any_domain(std::mt19937& random) {
    PiDomain domain{};
    hr_reg_enable(domain, PI_HAS_TUPLES);
    hr_reg_write(domain, PI_IP_GUARD, random() % 2 == 0);
    hr_reg_write(domain, PI_REF_REMAP, random() % 3 != 0);
    hr_reg_write(domain, PI_GUARD_SEED, random() % 4 == 0 ? 0xffffU : 0);
    hr_reg_write(domain, PI_APP_TAG, random() & 0xffff);
    hr_reg_write(domain, PI_APP_MASK, 0xffff);
    hr_reg_write(domain, PI_REF_TAG, random() % 2 == 0 ? UINT32_MAX - 1 : random() & UINT32_MAX);
    return domain;
  }

  u32 blocks() const { return data.size() / block; }

  Bytes tuples(const PiDomain& domain) const {
    Bytes bytes;
    for (u32 i = 0; hr_reg_read(domain, PI_HAS_TUPLES) && i < blocks(); i++) {
      const u16 seed = hr_reg_read(domain, PI_GUARD_SEED);
      const u16 guard = hr_reg_read(domain, PI_IP_GUARD)
                            ? ~hnsx_ip_sum(seed, &data[i * block], block, 0)
                            : hnsx_t10_crc(seed, &data[i * block], block);
      const u32 reference = hr_reg_read(domain, PI_REF_TAG) + i * hr_reg_read(domain, PI_REF_REMAP);
      const u64 tuple = u64{guard} << 48 | u64{hr_reg_read(domain, PI_APP_TAG)} << 32 | reference;
      for (int shift = 56; shift >= 0; shift -= 8) bytes.push_back(tuple >> shift);
    }
    return bytes;
  }

  Bytes on_the_wire() const {
    const Bytes all = tuples(wire);
    Bytes bytes;
    for (u32 i = 0; i < blocks(); i++) {
      bytes.insert(bytes.end(), &data[i * block], &data[i * block] + block);
      if (!all.empty()) bytes.insert(bytes.end(), &all[i * 8], &all[i * 8] + 8);
    }
    return bytes;
  }

  u32 block;
  Bytes data;
  PiDomain memory{};
  PiDomain wire{};
};

// Registered through `qp`.
class IntegrityMr {
 public:
  IntegrityMr(Qp& qp, const Case& shape, const Bytes& bytes, const Bytes& tuple_bytes,
              std::mt19937& random)
      : data(bytes, random), tuples(tuple_bytes, random), mr_(qp.device, 1, [this](Mpt& mpt) {
          Mr::for_fast_registration(mpt);
          hr_reg_enable(mpt, MPT_PI);
          hr_reg_write(mpt, MPT_PBL_BA, dma_of(&table));
        }) {
    table.memory = shape.memory;
    table.wire = shape.wire;
    data.describe(table.data);
    tuples.describe(table.tuples);
    hr_reg_write(table.settings, PI_BLOCK_SHIFT, log2_ceil(shape.block));
    hr_reg_write(table.settings, PI_CHECK_MASK, 0xff);
    SendWqe wqe = request(WqeOpcode::FastRegister, {0, 0, mr_.key()});
    hr_reg_write(wqe, FRMR_PBL_BA, dma_of(&table));
    hr_reg_write(wqe, FRMR_LEN, shape.on_the_wire().size());
    hr_reg_enable(wqe, FRMR_LW);
    hr_reg_enable(wqe, FRMR_RR);
    hr_reg_enable(wqe, FRMR_RW);
    qp.post_as_is(wqe);
    EXPECT_EQ(next_send(qp).status(), CqeStatus::Success);
  }

  UserSge sge(u32 offset, u32 length) const { return {offset, length, mr_.key()}; }
  bool has_error() const { return table.error_state == PiErrorState::Recorded; }

  Scattered data;
  Scattered tuples;
  PiTable table{};

 private:
  Mr mr_;
};

class Integrity : public BothWires {
 protected:
  static constexpr u32 kCases = 40;

  Integrity() { network.faults = {.loss = 0.1, .duplication = 0.05, .reordering = 0.1}; }

  // Between the server's integrity region and the client's plain one. Either end asks, and the
  // transfer is cut in two at any byte, so packets start anywhere in a block or a tuple.
  void move(const IntegrityMr& region, const Case& shape, bool into_region) {
    const u32 length = shape.on_the_wire().size();
    const u32 cut = random() % 2 == 0 ? shape.block + random() % 8 : random() % length;
    for (const auto& [offset, size] : {std::pair{0U, cut}, {cut, length - cut}}) {
      const bool owner_asks = random() % 2 == 0;
      const WqeOpcode opcode = owner_asks == into_region ? WqeOpcode::Read : WqeOpcode::Write;
      const UserSge own = region.sge(offset, size), other = plain.sge(offset, size);
      ASSERT_EQ(owner_asks ? perform(link.server, request(opcode, other), {own})
                           : perform(link.client, request(opcode, own), {other}),
                CqeStatus::Success);
    }
  }

  void expect_error(const IntegrityMr& region, const Case& shape, PiTag tag, u32 block) {
    ASSERT_TRUE(region.has_error());
    EXPECT_EQ(hr_reg_read(region.table.error, PI_ERROR_TAG), tag);
    EXPECT_EQ(hr_reg_read(region.table.error, PI_ERROR_OFFSET), block * (shape.block + 8));
  }

  std::mt19937 random{7};
  Link link{near, far, privileged};
  Mr plain{near, 4 * kPageSize};
};

TEST_P(Integrity, MemoryReachesTheWireWithTheWiresTuples) {
  for (u32 round = 0; round < kCases; round++) {
    const Case shape(random);
    const IntegrityMr region(link.server, shape, shape.data, shape.tuples(shape.memory), random);
    move(region, shape, false);
    ASSERT_EQ(plain.read(0, shape.on_the_wire().size()), shape.on_the_wire()) << round;
    ASSERT_FALSE(region.has_error()) << round;
  }
  EXPECT_EQ(far.counter(Counter::Retransmissions) > 0, !GetParam());
}

TEST_P(Integrity, TheWireReachesMemoryWithMemorysTuples) {
  for (u32 round = 0; round < kCases; round++) {
    const Case shape(random);
    const Bytes tuples = shape.tuples(shape.memory);
    const IntegrityMr region(link.server, shape, Bytes(shape.data.size()), Bytes(tuples.size()),
                             random);
    plain.write(0, shape.on_the_wire());
    move(region, shape, true);
    ASSERT_EQ(region.data.read(), shape.data) << round;
    ASSERT_EQ(region.tuples.read(), tuples) << round;
    ASSERT_FALSE(region.has_error()) << round;
  }
}

TEST_P(Integrity, DamageIsReportedAndTheTransferSucceeds) {
  for (u32 round = 0; round < kCases; round++) {
    const Case shape(random);
    const u32 block = random() % shape.blocks();
    if (hr_reg_read(shape.memory, PI_HAS_TUPLES)) {
      Bytes tuples = shape.tuples(shape.memory);
      tuples[block * 8 + 7] ^= 1;
      const IntegrityMr region(link.server, shape, shape.data, tuples, random);
      move(region, shape, false);
      expect_error(region, shape, PiTag::Reference, block);
    }
    if (hr_reg_read(shape.wire, PI_HAS_TUPLES)) {
      Bytes damaged = shape.on_the_wire();
      damaged[block * (shape.block + 8) + random() % shape.block] ^= 1;
      plain.write(0, damaged);
      const IntegrityMr region(link.server, shape, shape.data, shape.tuples(shape.memory), random);
      move(region, shape, true);
      expect_error(region, shape, PiTag::Guard, block);
    }
  }
  EXPECT_GE(far.counter(Counter::PiErrors), kCases);
}

TEST_P(Integrity, BoundsAreInWireBytes) {
  const Case shape(random);
  const IntegrityMr region(link.server, shape, shape.data, shape.tuples(shape.memory), random);
  const u32 length = shape.on_the_wire().size();
  network.faults = {};
  EXPECT_EQ(
      perform(link.client, request(WqeOpcode::Read, region.sge(length - 1, 0)), {plain.sge(0, 2)}),
      CqeStatus::RemoteAccess);
}

INSTANTIATE_FOR_BOTH_WIRES(Integrity);

}  // namespace
}  // namespace hnsx::test
