// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Datagrams to groups.
#include <deque>
#include <utility>

#include "support/fixture.hpp"

namespace verbs {
namespace {

constexpr uint32_t kMulticastQpn = 0xffffff;
constexpr uint32_t kGrhSize = sizeof(ibv_grh);

// Leaves its groups when it goes, since an attached QP cannot be destroyed.
class Member : public Qp {
 public:
  explicit Member(Node& node) : Qp(node, {.type = IBV_QPT_UD}) { open_for_datagrams(); }
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;
  ~Member() { leave_all(); }

  int join(const ibv_gid& group, uint16_t lid = 0) {
    const int error = ibv_attach_mcast(get(), &group, lid);
    if (error == 0) joined_.emplace_back(group, lid);
    return error;
  }

  void leave_all() {
    for (const auto& [group, lid] : std::exchange(joined_, {}))
      EXPECT_EQ(ibv_detach_mcast(get(), &group, lid), 0);
  }

 private:
  std::vector<std::pair<ibv_gid, uint16_t>> joined_;
};

class Multicast : public TwoNodes {
 protected:
  ibv_gid group(uint32_t number = 1) const {
    ibv_gid gid = local.uses_ipv4() ? ibv_gid{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 239}}
                                    : ibv_gid{{0xff, 0x0e}};
    gid.raw[14] = number >> 8;
    gid.raw[15] = number;
    return gid;
  }

  // The hearers get exactly one copy each.
  void send_to(const ibv_gid& gid, const std::vector<const Qp*>& hearers) {
    const Slice source = local.take(1000);
    Slices buffers;
    for (const Qp* qp : hearers) {
      const Slice& buffer = buffers.emplace_back(qp->node().take(kGrhSize + source.length));
      expect_copy({source}, {buffer.part(kGrhSize, source.length)});
      qp->receive({1, {buffer}});
    }

    ibv_ah_attr route = local.route_to(remote);
    route.grh.dgid = gid;
    const auto ah = own(ibv_create_ah(local.pd(), &route), "AH");
    sender.post({.local = {source}, .destination = {ah.get(), kMulticastQpn, kQkey}});
    ASSERT_TRUE(sender.sends().yields({}));

    for (const Qp* qp : hearers)
      EXPECT_TRUE(qp->receives().yields({.id = 1, .length = kGrhSize + source.length}));
    for (const Slice& buffer : buffers) buffer.part(0, kGrhSize).accept_contents();
  }

  static void listen_in_vain(const Qp& qp) { qp.receive({2, {qp.node().take(2000)}}); }

  Member sender{local};
};

using HnsxMulticast = Multicast;
using HnsxMulticastLimits = Multicast;

TEST_F(HnsxMulticast, EveryMemberGetsOneCopyAndNobodyElse) {
  Member one(remote), twice(remote), neighbour(local), stranger(remote);
  ASSERT_EQ(one.join(group()), 0);
  ASSERT_EQ(twice.join(group()), 0);
  ASSERT_EQ(twice.join(group(), 1), 0);
  ASSERT_EQ(stranger.join(group(2)), 0);
  listen_in_vain(stranger);
  send_to(group(), {&one, &twice});

  // After the sender has used the route.
  ASSERT_EQ(neighbour.join(group()), 0);
  ASSERT_EQ(sender.join(group()), 0);
  send_to(group(), {&one, &twice, &neighbour, &sender});

  one.leave_all();
  listen_in_vain(one);
  send_to(group(), {&twice, &neighbour, &sender});
  EXPECT_TRUE(one.receives().stays_empty());
  EXPECT_TRUE(stranger.receives().is_empty());
}

TEST_F(HnsxMulticast, OnlyADatagramQpJoinsAndOnlyAGroup) {
  const ibv_gid gid = group();
  EXPECT_EQ(ibv_attach_mcast(Qp(local).get(), &gid, 0), EINVAL);
  EXPECT_EQ(sender.join(local.gid()), EINVAL);
  EXPECT_EQ(ibv_detach_mcast(sender.get(), &gid, 0), EINVAL);
  ASSERT_EQ(sender.join(gid), 0);
  EXPECT_EQ(ibv_destroy_qp(sender.get()), EBUSY);
  send_to(gid, {&sender});
}

TEST_F(HnsxMulticastLimits, Groups) {
  const uint32_t most = local.limits().max_mcast_grp;
  for (uint32_t number = 1; number <= most; ++number) ASSERT_EQ(sender.join(group(number)), 0);
  EXPECT_EQ(sender.join(group(most + 1)), ENOMEM);
  send_to(group(most), {&sender});
}

TEST_F(HnsxMulticastLimits, QpsInAGroup) {
  std::deque<Member> members;
  std::vector<const Qp*> hearers;
  while (std::ssize(members) < local.limits().max_mcast_qp_attach) {
    ASSERT_EQ(members.emplace_back(local).join(group()), 0);
    hearers.push_back(&members.back());
  }
  EXPECT_EQ(sender.join(group()), ENOMEM);
  send_to(group(), hearers);
}

}  // namespace
}  // namespace verbs
