// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a hip09 has and the engine has not: inline receives, a choice of congestion algorithm,
// direct WQEs, and limits on its banks.
#include <sys/mman.h>

#include <fstream>
#include <list>

#include "support/fixture.hpp"

namespace verbs {
namespace {

using Hip09Inline = TwoNodes;
using Hip09Congestion = TwoNodes;
using Hip09LimitedBanks = TwoNodes;
using Hip09FewQps = TwoNodes;

constexpr uint32_t kInCqe = 32;
constexpr uint32_t kSges = 4;
constexpr uint32_t kInWqe = 16 * kSges;

// Returns once the SEND has been acknowledged. Its receive has yet to be polled.
void send_unpolled(const Connection& connection, const Slice& source, const Slices& buffers) {
  connection.responder.receive({.into = buffers});
  connection.requester.post({.local = {source}});
  ASSERT_TRUE(connection.requester.sends().yields({}));
}

// Only a message that came inline is missing from its buffer until the poll.
void expect_inline_up_to(uint32_t longest, const Connection& connection) {
  Memory& memory = connection.responder.node().memory();
  for (uint32_t length = 1; length <= longest + 2; ++length) {
    SCOPED_TRACE(length);
    const Slice source = connection.requester.node().take(length);
    const Slices buffers = memory.take_each(random_split(length + length % 2, kSges));
    send_unpolled(connection, source, buffers);
    if (length > longest) expect_copy({source}, buffers);
    ASSERT_TRUE(memory.matches_model());
    ASSERT_TRUE(connection.responder.receives().yields({.length = length}));
    expect_copy({source}, buffers);
    ASSERT_TRUE(memory.matches_model());
  }
}

TEST_F(Hip09Inline, ShortSendsComeInTheCqeOrTheWqe) {
  expect_inline_up_to(kInWqe, connected({.sges = kSges}));
}

TEST_F(Hip09Inline, AnSrqGetsThemInTheCqe) {
  const Srq srq(remote, kDepth, kSges);
  expect_inline_up_to(kInCqe, {Qp(local), Qp(remote, {.srq = &srq})});
}

TEST_F(Hip09Inline, AnImporterGetsNone) {
  Node importer(Node::Imported{remote});
  expect_inline_up_to(0, {Qp(local), Qp(importer, {.sges = kSges})});
}

TEST_F(Hip09Inline, TheyFollowARegionsOwnAddresses) {
  const Connection connection = connected({.sges = kSges});
  const Slice buffer = remote.take(2 * kInWqe);
  const uint64_t iova = (uint64_t{1} << 50) + buffer.address() % getpagesize();
  const auto mr = own(
      ibv_reg_mr_iova(remote.pd(), buffer.data, buffer.length, iova, IBV_ACCESS_LOCAL_WRITE), "MR");
  Slice named = buffer.through(*mr);
  named.data = std::bit_cast<uint8_t*>(iova);
  for (const uint32_t length : {kInCqe, kInWqe}) {
    const Slice source = local.take(length);
    send_unpolled(connection, source, {named.part(7, length)});
    expect_copy({source}, {buffer.part(7, length)});
    ASSERT_TRUE(connection.responder.receives().yields({.length = length}));
    ASSERT_TRUE(memory_matches_model());
  }
}

TEST_F(Hip09Inline, TheyFollowAReregistration) {
  const Connection connection = connected();
  const auto mr = remote.take(8).register_in(remote.pd(), 0);
  const Slice source = local.take(8), buffer = remote.take(8);
  ASSERT_EQ(ibv_rereg_mr(mr.get(), IBV_REREG_MR_CHANGE_TRANSLATION | IBV_REREG_MR_CHANGE_ACCESS,
                         nullptr, buffer.data, buffer.length, IBV_ACCESS_LOCAL_WRITE),
            0);
  send_unpolled(connection, source, {buffer.through(*mr)});
  expect_copy({source}, {buffer});
  EXPECT_TRUE(connection.responder.receives().yields({}));
}

TEST_F(Hip09Inline, NoneReachesABufferThatTheCardWouldRefuse) {
  const Slice buffer = remote.take(kInWqe);
  const auto other_pd = own(ibv_alloc_pd(remote.context()), "PD");
  const auto read_only = buffer.register_in(remote.pd(), 0);
  const auto foreign = buffer.register_in(other_pd.get(), kFullAccess);
  const auto too_short = buffer.part(0, 7).register_in(remote.pd(), kFullAccess);
  const auto too_late = buffer.part(1, kInWqe - 1).register_in(remote.pd(), kFullAccess);
  const Slice gone = buffer.through(*buffer.register_in(remote.pd(), kFullAccess));

  for (const Slice& bad : {buffer.through(*read_only), buffer.through(*foreign),
                           buffer.through(*too_short), buffer.through(*too_late), gone}) {
    for (const uint32_t length : {8U, kInWqe}) {
      const Connection connection = connected({.sges = kSges});
      send_unpolled(connection, local.take(length), {bad});
      EXPECT_TRUE(connection.responder.receives().yields({.status = IBV_WC_LOC_PROT_ERR}));
      EXPECT_TRUE(connection.responder.reaches(IBV_QPS_ERR));
    }
  }
}

int error_for(const Node& node, ibv_qp_type type, uint64_t congestion) {
  const Cq cq(node, kDepth);
  ibv_qp_init_attr_ex attributes{};
  attributes.send_cq = attributes.recv_cq = cq.get();
  attributes.qp_type = type;
  attributes.comp_mask = IBV_QP_INIT_ATTR_PD;
  attributes.pd = node.pd();
  const hnsxdv_qp_init_attr direct{HNSXDV_QP_INIT_ATTR_MASK_CONGESTION, 0, congestion};
  return creation_error(hnsxdv_create_qp(node.context(), &attributes, &direct));
}

TEST_F(Hip09Congestion, AQpMayHaveAnyAlgorithmThatIsReported) {
  hnsxdv_device_attr device{};
  device.comp_mask = HNSXDV_DEVICE_MASK_CONGESTION;
  ASSERT_EQ(hnsxdv_query_device(local.context(), &device), 0);
  ASSERT_EQ(device.comp_mask, HNSXDV_DEVICE_MASK_CONGESTION);
  EXPECT_TRUE(std::has_single_bit(device.default_congestion & device.congestion_algorithms));
  for (uint64_t algorithm = 1; algorithm <= 2 * HNSXDV_CONGESTION_DIP; algorithm *= 2) {
    if (device.congestion_algorithms & algorithm)
      EXPECT_TRUE(works(connected({.congestion = algorithm}))) << algorithm;
    else
      EXPECT_EQ(error_for(local, IBV_QPT_RC, algorithm), EOPNOTSUPP) << algorithm;
  }
}

TEST_F(Hip09Congestion, DatagramsHaveOnlyDcqcnAndNoQpHasTwo) {
  EXPECT_EQ(error_for(local, IBV_QPT_UD, HNSXDV_CONGESTION_DCQCN), 0);
  EXPECT_EQ(error_for(local, IBV_QPT_UD, HNSXDV_CONGESTION_DIP), EOPNOTSUPP);
  EXPECT_EQ(error_for(local, IBV_QPT_RC, HNSXDV_CONGESTION_DCQCN | HNSXDV_CONGESTION_HC3), EINVAL);
  EXPECT_EQ(error_for(local, IBV_QPT_RC, 0), EINVAL);
}

// Each context's CQs have a bank of their own.
TEST_F(Hip09LimitedBanks, QpsWithExtendedSgesKeepToTwo) {
  EXPECT_LE(local.limits().max_cq, 1 << 19);
  std::set<uint32_t> plain, extended;
  std::list<Node> nodes;
  while (nodes.size() < 4) {
    Node& node = nodes.emplace_back(options().local);
    const Qp first(node), second(node), third(node);
    plain.insert({first.number() % 8, second.number() % 8, third.number() % 8});
    const Connection connection(Qp(node, {.sges = 3}), Qp(remote));
    extended.insert(
        {connection.requester.number() % 8, Qp(node, {.type = IBV_QPT_UD}).number() % 8});
    EXPECT_TRUE(works(connection));
  }
  EXPECT_EQ(plain, (std::set<uint32_t>{0, 1, 6, 7}));
  EXPECT_EQ(extended, (std::set<uint32_t>{1, 6}));
}

// Of this process's mappings of a device, the one with the largest offset.
off_t last_mapped_offset() {
  std::ifstream maps("/proc/self/maps");
  off_t last = 0;
  for (std::string line; std::getline(maps, line);) {
    std::string range, rights;
    off_t offset = 0;
    std::istringstream(line) >> range >> rights >> std::hex >> offset;
    if (line.find("/uverbs") != std::string::npos) last = std::max(last, offset);
  }
  return last;
}

// Or a process could go on posting direct WQEs, to the QP of another.
TEST_F(Hip09FewQps, ANumberIsNotReusedWhileItsPageIsMapped) {
  std::optional<Qp> qp(local);
  const uint32_t number = qp->number();
  const off_t offset = last_mapped_offset();
  const auto map = [offset](const Node& node) {
    return mmap(nullptr, getpagesize(), PROT_WRITE, MAP_SHARED, node.context()->cmd_fd, offset);
  };
  ASSERT_NE(offset, 0);
  EXPECT_EQ(map(remote), MAP_FAILED);
  void* const page = map(local);
  ASSERT_NE(page, MAP_FAILED);
  qp.reset();
  EXPECT_EQ(map(local), MAP_FAILED);

  const auto comes_again = [&] {
    std::vector<Qp> qps;
    for (int count = 0; count < 64; ++count) {
      if (qps.size() == 4) qps.clear();
      if (qps.emplace_back(local).number() == number) return true;
    }
    return false;
  };
  EXPECT_FALSE(comes_again());
  munmap(page, getpagesize());
  EXPECT_TRUE(comes_again());
}

}  // namespace
}  // namespace verbs
