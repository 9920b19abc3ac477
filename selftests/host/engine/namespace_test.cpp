// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A device whose addresses lie in several namespaces and VRFs.
#include "fixture.hpp"
#include "os/softirq.hpp"
#include "queue/address_vector.hpp"

namespace hnsx::test {
namespace {

constexpr hnsx_location kHost{.netns = 1, .vrf = 0, .ifindex = 2};
constexpr hnsx_location kSecondNic{.netns = 1, .vrf = 0, .ifindex = 3};
constexpr hnsx_location kVrf{.netns = 1, .vrf = 9, .ifindex = 4};
constexpr hnsx_location kPod{.netns = 2, .vrf = 0, .ifindex = 2};

constexpr u8 kHostGid = 0, kVrfGid = 1, kPodGid = 2, kSpareGid = 3;
constexpr Header kDatagram{.operation = Operation::Datagram, .qkey = Qp::kQkey};
constexpr Header kSend{.operation = Operation::Send};

Tweak<QpChange> datagrams_in(u64 netns) {
  return [=](QpChange& change) {
    hr_reg_write(change, QPC_TST, Service::Ud);
    hr_reg_write(change, QPCEX_NETNS, netns);
  };
}

// The host, a VRF and a pod all have the same address.
class Namespaces : public EngineTest {
 protected:
  Namespaces() {
    device.set_address(kHostGid, device.address(), kHost);
    device.set_address(kVrfGid, device.address(), kVrf);
    device.set_address(kPodGid, device.address(), kPod);
  }

  void open(Qp& qp) {
    qp.connect(peer.address(), Peer::kQpn);
    qp.post_receive({mr.all()});
  }

  bool is_received(Qp& qp, const hnsx_location& at, const Bytes& frame) {
    device.port().ingress = {at, HNSX_UNTAGGED, at.netns == kHost.netns};
    peer.send_frame(qp, frame);
    return qp.poll_receive().has_value();
  }

  bool is_received(Qp& qp, const hnsx_location& at, const Header& header) {
    return is_received(qp, at, peer.frame_for(qp, header));
  }

  void send_datagram(Qp& from, u8 gid_index, const Gid& to, u32 qpn) {
    queue::AddressVector av{};
    av.dgid = to;
    av.sgid_index = gid_index;
    SendWqe wqe = request(WqeOpcode::Send);
    queue::set_destination(wqe, av, qpn, Qp::kQkey);
    EXPECT_EQ(perform(from, wqe, {}), CqeStatus::Success);
  }

  Device device{network, ipv4(1), true};
  Peer peer{network, ipv4(2)};
  Mr mr{device, kPageSize};
};

TEST_F(Namespaces, AConnectionHearsEveryNetdevOfItsOwnNamespaceAndVrf) {
  Qp qp(device, with(QPC_GMV_IDX, kHostGid));
  open(qp);
  EXPECT_FALSE(is_received(qp, kPod, kSend));
  EXPECT_FALSE(is_received(qp, kVrf, kSend));
  EXPECT_EQ(device.counter(Counter::RxWrongNamespace), 2U);
  EXPECT_TRUE(is_received(qp, kSecondNic, kSend));
}

TEST_F(Namespaces, ALinkLocalAddressHearsOnlyItsOwnNetdev) {
  constexpr Gid kOwn{0xfe, 0x80, 1}, kOther{0xfe, 0x80, 2};
  device.set_address(kSpareGid, kOwn, kHost);
  Qp qp(device, datagrams_in(0));
  open(qp);
  Header header = kDatagram;
  header.dest_qpn = qp.qpn;
  EXPECT_FALSE(is_received(qp, kSecondNic, frame_of(kOther, kOwn, header)));
  EXPECT_EQ(device.counter(Counter::RxNoAddress), 1U);
  EXPECT_TRUE(is_received(qp, kHost, frame_of(kOther, kOwn, header)));
}

TEST_F(Namespaces, APodsQpGetsOnlyThePodsDatagrams) {
  Qp qp(device, datagrams_in(kPod.netns));
  open(qp);
  EXPECT_FALSE(is_received(qp, kHost, kDatagram));
  EXPECT_EQ(device.counter(Counter::RxWrongNamespace), 1U);
  EXPECT_TRUE(is_received(qp, kPod, kDatagram));
}

TEST_F(Namespaces, ACompletionNamesTheGidThatADatagramCameTo) {
  Qp qp(device, datagrams_in(0));
  open(qp);
  device.port().ingress.location = kVrf;
  peer.send(qp, kDatagram);
  const Cqe cqe = next_receive(qp).cqe;
  EXPECT_TRUE(hr_reg_read(cqe, CQE_GID_VLD));
  EXPECT_EQ(hr_reg_read(cqe, CQE_GID_IDX), kVrfGid);
}

// The process writes the index into the WQE itself.
TEST_F(Namespaces, APodsQpSendsOnlyFromThePodsAddresses) {
  Qp qp(device, datagrams_in(kPod.netns));
  open(qp);
  send_datagram(qp, kHostGid, peer.address(), Peer::kQpn);
  EXPECT_TRUE(peer.listen().empty());
  EXPECT_EQ(device.counter(Counter::TxNoAddress), 1U);
  send_datagram(qp, kPodGid, peer.address(), Peer::kQpn);
  EXPECT_EQ(peer.listen().size(), 1U);
}

TEST_F(Namespaces, AGroupsDatagramStaysInTheNamespaceThatGotIt) {
  constexpr Gid kGroup{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 239, 0, 0, 1};
  Qp of_host(device, datagrams_in(0)), of_pod(device, datagrams_in(kPod.netns));
  for (Qp* qp : {&of_host, &of_pod}) {
    open(*qp);
    ASSERT_EQ(hnsx_engine_group_attach(device.engine(), kGroup.data(), qp->qpn), 0);
  }
  Header header = kDatagram;
  header.dest_qpn = 0xffffff;
  const Bytes frame = frame_of(peer.address(), kGroup, header);
  EXPECT_TRUE(is_received(of_pod, kPod, frame));
  EXPECT_TRUE(of_host.receive_cq.empty());
  of_pod.post_receive({mr.all()});
  EXPECT_TRUE(is_received(of_host, kHost, frame));
  EXPECT_TRUE(of_pod.receive_cq.empty());
  for (Qp* qp : {&of_host, &of_pod})
    hnsx_engine_group_detach(device.engine(), kGroup.data(), qp->qpn);
}

TEST_F(Namespaces, OnlyAnAddressOfTheSameNamespaceAndVrfIsReachedByACopy) {
  device.set_address(kSpareGid, peer.address(), kSecondNic);
  Qp sender(device, datagrams_in(0)), receiver(device, datagrams_in(0));
  open(sender);
  open(receiver);
  for (const u8 from : {kVrfGid, kPodGid}) {
    send_datagram(sender, from, peer.address(), receiver.qpn);
    EXPECT_EQ(peer.listen().size(), 1U);
  }
  EXPECT_TRUE(receiver.receive_cq.empty());
  send_datagram(sender, kHostGid, peer.address(), receiver.qpn);
  EXPECT_TRUE(peer.listen().empty());
  EXPECT_FALSE(receiver.receive_cq.empty());
}

TEST_F(Namespaces, AConnectionFollowsItsAddressToAnotherIndexButNotElsewhere) {
  Qp qp(device, with(QPC_GMV_IDX, kPodGid));
  open(qp);
  device.set_address(kPodGid, Gid{});
  qp.post(request(WqeOpcode::Send), {});
  EXPECT_TRUE(peer.listen().empty());
  EXPECT_FALSE(is_received(qp, kHost, kSend));
  EXPECT_FALSE(is_received(qp, kPod, kSend));

  device.set_address(kSpareGid, device.address(), kPod);
  EXPECT_FALSE(peer.listen(100 * kMillisecond).empty());
  EXPECT_TRUE(is_received(qp, kPod, kSend));
}

TEST_F(Namespaces, AnInterfaceIsOpenForAsLongAsItsAddressIsThere) {
  EXPECT_EQ(device.port().open_interfaces, 3U);
  device.set_address(kPodGid, ipv4(7), kPod);
  device.set_address(kVrfGid, Gid{});
  EXPECT_EQ(device.port().open_interfaces, 2U);
}

// A second device has the pod's address too.
class SharedAddress : public Namespaces {
 protected:
  SharedAddress() {
    younger.set_address(0, device.address(), kPod);
    device.set_home(kHost.netns);
    younger.set_home(kHost.netns);
  }

  // Nothing if neither claims it.
  const Device* taker(u32 qpn, const hnsx_location& at = kPod) {
    Header header = kSend;
    header.dest_qpn = qpn;
    hnsx_arrival* arrival = sim::arrival_of(frame_of(peer.address(), device.address(), header));
    const hnsx_ingress ingress{at, HNSX_OTHER_LINK, false};
    const os::BhGuard bh;
    const u64 first = hnsx_engine_claim(device.engine(), arrival, &ingress);
    const u64 second = hnsx_engine_claim(younger.engine(), arrival, &ingress);
    hnsx_arrival_free(arrival);
    if (first == second) return nullptr;
    return first > second ? &device : &younger;
  }

  Device younger{network, ipv4(3)};
};

TEST_F(SharedAddress, GoesToTheDeviceWhoseQpExpectsThePacket) {
  Qp qp(younger);
  EXPECT_EQ(taker(qp.qpn), &device);
  qp.connect(peer.address(), Peer::kQpn);
  EXPECT_EQ(taker(qp.qpn), &younger);
  EXPECT_EQ(taker(qp.qpn, kHost), &device);
  EXPECT_EQ(taker(qp.qpn, {.netns = 7, .vrf = 0, .ifindex = 2}), nullptr);
}

TEST_F(SharedAddress, GoesElseToADeviceOfThatNamespaceAndThenToTheOlder) {
  EXPECT_EQ(taker(1), &device);
  younger.set_home(kPod.netns);
  EXPECT_EQ(taker(1), &younger);
}

}  // namespace
}  // namespace hnsx::test
