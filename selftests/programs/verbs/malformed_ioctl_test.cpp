// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An unprivileged process replays the ioctls of an ordinary program, and spoils them as it goes.

#include <fcntl.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_verbs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "abi/method.hpp"
#include "support/dca.hpp"
#include "support/recorder.hpp"
#include "support/stranger.hpp"
#include "uapi/hnsx-abi.h"

namespace verbs {
namespace {

// A replay gets the same numbers for the descriptors that it makes, if ours stay out of their way.
constexpr int kFirstKeptFd = 100;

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

void use_paging(Node& node) {
  const Slice slice = node.take(10'000);
  const auto advise = [&](const Handle<ibv_mr>& mr, uint64_t address, uint32_t flags) {
    ibv_sge range{address, slice.length, mr->lkey};
    ASSERT_EQ(ibv_advise_mr(node.pd(), IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, flags, &range, 1), 0);
  };
  advise(slice.register_in(node.pd(), kFullAccess | IBV_ACCESS_ON_DEMAND | IBV_ACCESS_ZERO_BASED),
         0, 0);
  advise(register_address_space(node.pd(), kFullAccess), slice.address(), IBV_ADVISE_MR_FLAG_FLUSH);
}

void use_a_dmabuf(Node& node) {
  if (access("/dev/udmabuf", W_OK) != 0) return;
  const int fd =
      fcntl(dmabuf_of(memory_file(page_size()), page_size()).get(), F_DUPFD, kFirstKeptFd);
  ASSERT_EQ(creation_error(ibv_reg_dmabuf_mr(node.pd(), 8, 100, 8, fd, kFullAccess)), 0);
}

// It is never closed, since the replays name its memory.
void use_an_importer(Node& node) {
  ibv_context* const context =
      own(ibv_import_device(fcntl(node.context()->cmd_fd, F_DUPFD, kFirstKeptFd)), "importer")
          .release();
  const std::shared_ptr<ibv_pd> pd(ibv_import_pd(context, node.pd()->handle), ibv_unimport_pd);
  ibv_unimport_mr(ibv_import_mr(pd.get(), node.take(1).register_in(node.pd(), 0)->handle));
  ibv_cq_init_attr_ex attributes{};
  attributes.cqe = 1;
  attributes.wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP;
  const auto cq = own(ibv_cq_ex_to_cq(ibv_create_cq_ex(context, &attributes)), "CQ");
  ibv_modify_cq_attr moderation{IBV_CQ_ATTR_MODERATE, {4, 100}};
  ASSERT_EQ(ibv_modify_cq(cq.get(), &moderation), 0);
  ibv_values_ex clock{IBV_VALUES_MASK_RAW_CLOCK, {}};
  ASSERT_EQ(ibv_query_rt_values_ex(context, &clock), 0);
  ASSERT_EQ(hnsx::provider::Method(HNSX_IB_OBJECT_IMPORT, HNSX_IB_METHOD_IMPORT_CLOSE)
                .add_u32(HNSX_IB_ATTR_IMPORT_CLOSE_IMPORTER, 1)
                .invoke(context->cmd_fd),
            0);
}

void use_a_connection(Node& node) {
  const Srq srq(node, kDepth, 2);
  ibv_srq_attr limit{.max_wr = 2 * kDepth, .max_sge = 0, .srq_limit = 1};
  ASSERT_EQ(ibv_modify_srq(srq.get(), &limit, IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT), 0);
  srq.query();

  const Connection connection{Qp(node, {.sges = 4, .inline_bytes = 64, .dca = true}),
                              Qp(node, {.srq = &srq})};
  ASSERT_EQ(ibv_resize_cq(connection.requester.sends().get(), 4 * kDepth), 0);
  ASSERT_EQ(ibv_req_notify_cq(connection.requester.sends().get(), 0), 0);
  ASSERT_TRUE(works(connection));
  connection.requester.move_to(IBV_QPS_SQD);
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
    return exchange(fd, header);
  }

 private:
  // Keys are random, so advice is given that of the newest region.
  int exchange(int fd, ib_uverbs_ioctl_hdr& header) {
    const bool advises =
        header.object_id == UVERBS_OBJECT_MR && header.method_id == UVERBS_METHOD_ADVISE_MR;
    if (advises && header.num_attrs > 0)
      std::memcpy(&rooms_[header.num_attrs - 1][offsetof(ibv_sge, lkey)], &key_, sizeof(key_));
    const int status = ioctl(fd, RDMA_VERBS_IOCTL, &header);
    if (status == 0 && header.object_id == UVERBS_OBJECT_DEVICE &&
        header.attrs[0].data == IB_USER_VERBS_CMD_REG_MR)
      std::memcpy(&key_, &rooms_[2][offsetof(ib_uverbs_reg_mr_resp, lkey)], sizeof(key_));
    return status;
  }

  uint32_t key_ = 0;
  std::vector<Bytes> rooms_{20, Bytes(UINT16_MAX)};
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
  close_range(fd, kFirstKeptFd - 1, 0);
}

using FaultsOfACaller = TwoNodes;

TEST_F(FaultsOfACaller, MalformedIoctlsHarmNobody) {
  const Connection connection = connected();
  const auto tally = shared_with_strangers<Tally>();
  Stranger stranger([&] {
    std::optional<Recorder> recorder(std::in_place);
    const hnsxdv_context_attr pooled = with_pool({});
    Node node(options().local, &pooled);
    for (const auto use : {use_memory, use_paging, use_a_dmabuf, use_a_connection, use_xrc,
                           use_datagrams, use_an_importer})
      use(node);
    const std::vector<Call> calls = recorder->calls;
    recorder.reset();

    const std::string device = std::string("/dev/infiniband/") + node.context()->device->dev_name;
    close_range(node.context()->cmd_fd, kFirstKeptFd - 1, 0);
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
