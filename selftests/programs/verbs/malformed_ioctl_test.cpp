// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An unprivileged process replays the ioctls of an ordinary program, and spoils them as it goes.

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "support/dca.hpp"
#include "support/recorder.hpp"
#include "support/stranger.hpp"

namespace verbs {
namespace {

struct Tally {
  uint32_t accepted;
  uint32_t refused;
};

void use_memory(Node& node) {
  const Slice slice = node.take(10'000);
  const auto mr = slice.register_in(node.pd(), kFullAccess);
  ASSERT_EQ(ibv_rereg_mr(mr.get(), IBV_REREG_MR_CHANGE_TRANSLATION | IBV_REREG_MR_CHANGE_ACCESS,
                         nullptr, slice.data, 5000, IBV_ACCESS_MW_BIND),
            0);
  const auto window = own(ibv_alloc_mw(node.pd(), IBV_MW_TYPE_2), "MW");
}

void use_a_connection(Node& node) {
  const Srq srq(node, kDepth, 2);
  ibv_srq_attr limit{.max_wr = 0, .max_sge = 0, .srq_limit = 1};
  ASSERT_EQ(ibv_modify_srq(srq.get(), &limit, IBV_SRQ_LIMIT), 0);
  srq.query();

  const Connection connection{Qp(node, {.sges = 4, .inline_bytes = 64, .dca = true}),
                              Qp(node, {.srq = &srq})};
  ASSERT_EQ(ibv_resize_cq(connection.requester.sends().get(), 4 * kDepth), 0);
  ASSERT_EQ(ibv_req_notify_cq(connection.requester.sends().get(), 0), 0);
  ASSERT_TRUE(works(connection));
  connection.requester.query();
  connection.requester.move_to(IBV_QPS_ERR);
  connection.requester.move_to(IBV_QPS_RESET);
}

void use_xrc(Node& node) {
  const auto xrcd = open_xrcd(node);
  const auto cq = std::make_shared<Cq>(node, kDepth);
  const Srq srq(node.pd(), xrcd.get(), *cq);
  const Connection connection{
      Qp(node, {.type = IBV_QPT_XRC_SEND}),
      Qp(node, {.type = IBV_QPT_XRC_RECV, .srq = &srq, .cq = cq, .xrcd = xrcd.get()})};
}

void use_datagrams(Node& node) {
  ibv_ah_attr route = node.route_to(node);
  const auto ah = own(ibv_create_ah(node.pd(), &route), "AH");
  const Qp qp(node, {.type = IBV_QPT_UD});
  qp.open_for_datagrams();
  const ibv_gid group{{0xff, 0x0e}};
  ASSERT_EQ(ibv_attach_mcast(qp.get(), &group, 0), 0);
  ASSERT_EQ(ibv_detach_mcast(qp.get(), &group, 0), 0);
}

// Sends calls from buffers with room for any length that an attribute can claim.
class Replayer {
 public:
  int send(int fd, const Call& call) {
    Bytes message(sizeof(ib_uverbs_ioctl_hdr) + call.attributes.size() * sizeof(ib_uverbs_attr));
    auto& header = *reinterpret_cast<ib_uverbs_ioctl_hdr*>(message.data());
    header.length = message.size();
    header.object_id = call.object;
    header.method_id = call.method;
    header.driver_id = call.driver;
    for (const auto& [fields, buffer] : call.attributes) {
      Bytes& room = rooms_.at(header.num_attrs);
      ib_uverbs_attr& sent = header.attrs[header.num_attrs++] = fields;
      if (buffer.empty()) continue;
      std::ranges::copy(buffer, room.begin());
      sent.data = std::bit_cast<uint64_t>(room.data());
    }
    return ioctl(fd, RDMA_VERBS_IOCTL, message.data());
  }

 private:
  std::vector<Bytes> rooms_{16, Bytes(UINT16_MAX)};
};

void spoil_a_field(std::span<uint8_t> bytes) {
  const size_t size = std::min<size_t>(1 << random_between(0, 3), bytes.size());
  uint8_t* field = &bytes[size * random_between(0, bytes.size() / size - 1)];
  uint64_t old = 0;
  std::memcpy(&old, field, size);
  const uint64_t bit = uint64_t{1} << random_between(0, 8 * size - 1);
  const uint64_t value = random_of(std::array<uint64_t, 9>{
      0, old + 1, old - 1, old ^ bit, bit, bit - 1, -bit, random_between(0, 12), random_word()});
  std::memcpy(field, &value, size);
}

void spoil_the_framing(Call& call, Attribute& attribute) {
  static const auto kReadOnly = std::bit_cast<uint64_t>(&spoil_a_field);
  switch (random_between(0, 5)) {
    case 0:
      attribute.fields.len = random_of(
          std::array{0, 1, attribute.fields.len - 1, UINT16_MAX, attribute.fields.len + 8});
      break;
    case 1:
      attribute.buffer.clear();
      attribute.fields.data = random_of(std::array<uint64_t, 3>{0, kReadOnly, ~0ULL << 16});
      break;
    case 2:
      call.attributes.push_back(Attribute(attribute));
      break;
    case 3:
      std::swap(attribute, call.attributes.back());
      call.attributes.pop_back();
      break;
    case 4:
      attribute.fields.attr_id ^= 1 << random_between(0, 2);
      break;
    default:
      call.method ^= 1 << random_between(0, 2);
  }
}

Call spoiled(Call call) {
  for (uint32_t left = random_between(1, 2); left > 0 && !call.attributes.empty(); --left) {
    Attribute& attribute = call.attributes[random_between(0, call.attributes.size() - 1)];
    if (random_between(0, 4) == 0)
      spoil_the_framing(call, attribute);
    else if (attribute.buffer.empty())
      spoil_a_field({reinterpret_cast<uint8_t*>(&attribute.fields.data), sizeof(uint64_t)});
    else
      spoil_a_field(attribute.buffer);
  }
  return call;
}

// A new file hands out the handles that the calls name. A spoiled call that is accepted stands in
// for the good one, so that those after it meet an odd object and not a missing one.
void replay(const std::string& device, const std::vector<Call>& calls, Tally& tally) {
  static Replayer replayer;
  const int fd = open(device.c_str(), O_RDWR);
  ASSERT_GE(fd, 0);
  const uint32_t first_spoiled = random_between(0, calls.size() - 1);
  for (uint32_t i = 0; i < calls.size(); ++i) {
    bool accepted = false;
    for (int tries = i < first_spoiled ? 0 : 3; tries > 0 && !accepted; --tries) {
      accepted = replayer.send(fd, spoiled(calls[i])) == 0;
      ++(accepted ? tally.accepted : tally.refused);
    }
    // With no work done, a DCA QP is not where the original was when it gave up its pages.
    if (!accepted && replayer.send(fd, calls[i]) != 0 && errno != EBUSY) {
      ASSERT_GE(i, first_spoiled) << "the replay of good calls failed: " << std::strerror(errno);
    }
  }
  close_range(fd, ~0U, 0);
}

using FaultsOfACaller = TwoNodes;

TEST_F(FaultsOfACaller, MalformedIoctlsHarmNobody) {
  const Connection connection = connected();
  const auto tally = shared_with_strangers<Tally>();
  Stranger stranger([&] {
    std::optional<Recorder> recorder(std::in_place);
    const hnsxdv_context_attr pooled = with_pool({});
    Node node(options().local, &pooled);
    for (const auto use : {use_memory, use_a_connection, use_xrc, use_datagrams}) use(node);
    const std::vector<Call> calls = recorder->calls;
    recorder.reset();

    const std::string device = std::string("/dev/infiniband/") + node.context()->device->dev_name;
    for (int round = 0; round < 200; ++round) replay(device, calls, *tally);
    Stranger::leave();
  });
  const auto keep_working = [&] { ASSERT_TRUE(works(connection)); };
  ASSERT_TRUE(stranger.ends_well(keep_working));
  std::cout << tally->accepted << " accepted, " << tally->refused << " refused\n";
  EXPECT_GT(tally->accepted, 1000U);
  EXPECT_GT(tally->refused, 1000U);
}

}  // namespace
}  // namespace verbs
