// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// UD queue pairs.

#include <netinet/ip.h>
#include <netinet/udp.h>

#include <bit>

#include "support/fixture.hpp"

namespace verbs {
namespace {

constexpr uint32_t kGrhSize = sizeof(ibv_grh);
constexpr uint32_t kMtu = 4096;
constexpr uint32_t kSges = 4;
constexpr uint32_t kInlineBytes = 256;

struct Arrival {
  ibv_wc wc;
  ibv_grh grh;
};

Qp datagram_qp(Node& node, const Srq* srq = nullptr) {
  Qp qp(node, {.type = IBV_QPT_UD, .sges = kSges, .inline_bytes = kInlineBytes, .srq = srq});
  qp.open_for_datagrams();
  return qp;
}

Handle<ibv_ah> address_handle(const Node& from, const Node& to) {
  ibv_ah_attr route = from.route_to(to);
  return own(ibv_create_ah(from.pd(), &route), "AH");
}

void send(const Qp& qp, const Request& request) {
  qp.post(request);
  ASSERT_TRUE(qp.sends().yields({.id = request.id, .opcode = IBV_WC_SEND, .qpn = qp.number()}));
}

// `buffer` is the oldest receive of `to`.
Arrival deliver(const Qp& from, const Qp& to, const Request& request, const Slice& buffer) {
  const uint32_t length = total_length(request.local);
  expect_copy(request.local, {buffer.part(kGrhSize, length)});
  send(from, request);

  Arrival arrival{to.receives().next(), {}};
  const bool has_immediate = traits_of(request.opcode).has_immediate;
  EXPECT_TRUE(matches(arrival.wc,
                      {.opcode = IBV_WC_RECV,
                       .length = kGrhSize + length,
                       .immediate = has_immediate ? std::optional(request.immediate) : std::nullopt,
                       .qpn = to.number()}));
  EXPECT_EQ(arrival.wc.src_qp, from.number());
  EXPECT_TRUE(arrival.wc.wc_flags & IBV_WC_GRH);
  std::memcpy(&arrival.grh, buffer.data, kGrhSize);
  buffer.part(0, kGrhSize).accept_contents();
  EXPECT_TRUE(to.node().memory().matches_model());
  return arrival;
}

Slice provide_buffer(const Qp& qp, uint32_t payload) {
  const Slice buffer = qp.node().take(kGrhSize + payload);
  qp.receive({.into = {buffer}});
  return buffer;
}

Arrival deliver(const Qp& from, const Qp& to, const Request& request) {
  return deliver(from, to, request, provide_buffer(to, total_length(request.local)));
}

// An IPv4 header fills the second half of the GRH's space.
iphdr ipv4_header(const ibv_grh& grh) { return std::bit_cast<std::array<iphdr, 2>>(grh)[1]; }

uint32_t ipv4_address(const Node& node) {
  return std::bit_cast<std::array<uint32_t, 4>>(node.gid())[3];
}

bool checksum_is_valid(const iphdr& header) {
  uint32_t sum = 0;
  for (const uint16_t word : std::bit_cast<std::array<uint16_t, 10>>(header)) sum += word;
  return sum % 0xffff == 0;
}

class Datagram : public TwoNodes {
 protected:
  Request message(uint32_t length, ibv_wr_opcode opcode = IBV_WR_SEND) {
    return {.opcode = opcode,
            .local = {local.take(length)},
            .immediate = static_cast<uint32_t>(random_word()),
            .destination = {ah.get(), receiver.number(), kQkey}};
  }

  void echo_from(const Qp& server) {
    Request request = message(333);
    request.destination.qpn = server.number();
    Arrival arrival = deliver(sender, server, request);
    const auto back =
        own(ibv_create_ah_from_wc(remote.pd(), &arrival.wc, &arrival.grh, kPort), "AH");
    deliver(server, sender,
            {.local = {remote.take(77)}, .destination = {back.get(), arrival.wc.src_qp, kQkey}});
  }

  Handle<ibv_ah> ah = address_handle(local, remote);
  Qp sender = datagram_qp(local);
  Qp receiver = datagram_qp(remote);
};

using CommonDatagram = Datagram;
using HnsxDatagram = Datagram;

TEST_F(CommonDatagram, SizesUpToTheMtu) {
  for (const ibv_wr_opcode opcode : kSends) {
    for (const uint32_t length : {0U, 1U, 2U, 3U, 4U, 1025U, kMtu - 1, kMtu}) {
      SCOPED_TRACE(label(name_of(opcode), length));
      deliver(sender, receiver, message(length, opcode));
    }
  }
}

TEST_F(CommonDatagram, GatherListsAndInlineDataOverManyLaps) {
  for (uint32_t length = 0; length <= kInlineBytes && !HasFailure(); ++length) {
    SCOPED_TRACE(label(length, "bytes"));
    Request request = message(0);
    request.local = local.memory().take_each(random_split(length, random_between(1, kSges)));
    if (length % 3 != 0) request.flags |= IBV_SEND_INLINE;
    deliver(sender, receiver, request);
  }
}

TEST_F(CommonDatagram, TheGrhMayBeSplitBetweenSges) {
  const Request request = message(100);
  const Slices buffers = remote.memory().take_each({25, 35, 0, 90});
  receiver.receive({.into = buffers});
  send(sender, request);
  ASSERT_TRUE(receiver.receives().yields({.length = kGrhSize + 100}));
  buffers[0].accept_contents();
  buffers[1].part(0, 15).accept_contents();
  expect_copy(request.local, {buffers[1].part(15, 20), buffers[3]});
  ASSERT_TRUE(memory_matches_model());
}

TEST_F(CommonDatagram, TheGrhNamesBothEnds) {
  const ibv_grh grh = deliver(sender, receiver, message(10)).grh;
  if (local.uses_ipv4()) {
    const iphdr header = ipv4_header(grh);
    EXPECT_EQ(+header.version, 4);
    EXPECT_EQ(header.protocol, IPPROTO_UDP);
    EXPECT_EQ(header.saddr, ipv4_address(local));
    EXPECT_EQ(header.daddr, ipv4_address(remote));
  } else {
    EXPECT_EQ(be32toh(grh.version_tclass_flow) >> 28, 6U);
    EXPECT_EQ(grh.next_hdr, IPPROTO_UDP);
    EXPECT_EQ(std::to_array(grh.sgid.raw), std::to_array(local.gid().raw));
    EXPECT_EQ(std::to_array(grh.dgid.raw), std::to_array(remote.gid().raw));
  }
}

// To its own address, rxe leaves the checksum unset.
TEST_F(HnsxDatagram, TheGrhIsAWholeIpHeader) {
  constexpr uint32_t kBth = 12, kDeth = 8, kPayload = 10, kPad = 2, kIcrc = 4;
  constexpr uint32_t kUdpLength = sizeof(udphdr) + kBth + kDeth + kPayload + kPad + kIcrc;
  const ibv_grh grh = deliver(sender, receiver, message(kPayload)).grh;
  if (local.uses_ipv4()) {
    const iphdr header = ipv4_header(grh);
    EXPECT_EQ(+header.ihl, 5);
    EXPECT_EQ(header.tos, kTrafficClass);
    EXPECT_EQ(be16toh(header.tot_len), sizeof(header) + kUdpLength);
    EXPECT_TRUE(checksum_is_valid(header));
  } else {
    EXPECT_EQ((be32toh(grh.version_tclass_flow) >> 20) & 0xff, kTrafficClass);
    EXPECT_EQ(be16toh(grh.paylen), kUdpLength);
  }
}

TEST_F(CommonDatagram, AReplyCanBeAddressedFromTheCompletion) { echo_from(receiver); }

TEST_F(CommonDatagram, AReplyCanBeAddressedFromTheCompletionOfAnSrq) {
  const Srq srq(remote, kDepth);
  const Qp first = datagram_qp(remote, &srq);
  const Qp second = datagram_qp(remote, &srq);
  for (const Qp* server : {&first, &second, &first}) echo_from(*server);
}

TEST_F(CommonDatagram, AWrongQkeyOrQpIsDropped) {
  const Connection connection = connected();
  connection.responder.receive({.into = {remote.take(200)}});
  const Slice buffer = provide_buffer(receiver, 100);
  for (const Destination& wrong : {Destination{ah.get(), receiver.number(), kQkey ^ 1},
                                   Destination{ah.get(), connection.responder.number(), kQkey},
                                   Destination{ah.get(), 0xfffff0, kQkey}}) {
    send(sender, {.local = {local.take(100)}, .destination = wrong});
  }
  deliver(sender, receiver, message(50), buffer);
  ASSERT_TRUE(connection.responder.receives().stays_empty());
}

TEST_F(CommonDatagram, WithNoReceiveItIsDropped) {
  send(sender, message(100));
  // Datagrams of one sender stay in order here, so this arrival means that the first was handled.
  const Qp witness = datagram_qp(remote);
  echo_from(witness);
  ASSERT_TRUE(receiver.receives().stays_empty());
  deliver(sender, receiver, message(50));
}

// In Linux 6.1, rxe fails the receive.
TEST_F(HnsxDatagram, TooLongForTheReceiveItIsDropped) {
  const Slice buffer = provide_buffer(receiver, 100);
  send(sender, message(101));
  deliver(sender, receiver, message(100), buffer);
}

// rxe reports success and sends nothing.
TEST_F(HnsxDatagram, LongerThanTheLargestMtuItFails) {
  provide_buffer(receiver, 2 * kMtu);
  sender.post(message(kMtu + 1));
  ASSERT_TRUE(sender.sends().yields({.status = IBV_WC_LOC_LEN_ERR}));
  ASSERT_TRUE(receiver.receives().stays_empty());
}

// rxe sends the Q_Key as it is.
TEST_F(HnsxDatagram, AQkeyWithItsTopBitSetStandsForTheSendersOwn) {
  Request request = message(10);
  request.destination.qkey = 0x8000'0000;
  deliver(sender, receiver, request);
}

}  // namespace
}  // namespace verbs
