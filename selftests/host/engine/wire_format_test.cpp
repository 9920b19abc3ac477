// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The engine's frames, byte for byte against an independent implementation.
#include "fixture.hpp"
#include "roce_samples.hpp"

namespace hnsx::test {
namespace {

constexpr u32 kPsn = 0xabcdef;
constexpr UserSge kRemote{0x1122334455667788, 0, 0x1234};

Bytes copy_of(std::span<const u8> sample) { return {sample.begin(), sample.end()}; }
Bytes hello() { return {'h', 'e', 'l', 'l', 'o'}; }

void sample_path(QpChange& change) {
  hr_reg_write(change, QPC_TC, 10);
  hr_reg_write(change, QPC_FL, 0x12345);
  hr_reg_write(change, QPC_UDPSPN, 0xc123);
}

class WireFormat : public EngineTest {
 protected:
  Bytes frame_of(const SendWqe& wqe, u32 length = 5, Gid (*address)(u8) = ipv4) {
    Device device(network, address(1));
    Peer peer(network, address(2));
    Qp qp(device, sample_path);
    Mr mr(device, length);
    mr.write(0, hello());
    qp.connect(peer.address(), Peer::kQpn, kPsn);
    qp.post(wqe, {mr.all()});
    return peer.listen().at(0).frame;
  }
};

TEST_F(WireFormat, Send) {
  const SendWqe wqe = request(WqeOpcode::Send, queue::kSendSolicited);
  EXPECT_EQ(frame_of(wqe), copy_of(samples::kSend));
  EXPECT_EQ(frame_of(wqe, 5, ipv6), copy_of(samples::kSendIpv6));
}

TEST_F(WireFormat, WriteWithImmediate) {
  SendWqe wqe = request(WqeOpcode::WriteWithImm, kRemote);
  hr_reg_write(wqe, WQE_IMMTDATA, 0xdeadbeef);
  EXPECT_EQ(frame_of(wqe), copy_of(samples::kWriteWithImm));
}

TEST_F(WireFormat, Read) {
  EXPECT_EQ(frame_of(request(WqeOpcode::Read, kRemote)), copy_of(samples::kRead));
}

TEST_F(WireFormat, CompareSwap) {
  SendWqe wqe = request(WqeOpcode::CompareSwap, kRemote);
  queue::set_compare_swap(wqe, 1, 2);
  EXPECT_EQ(frame_of(wqe, 8), copy_of(samples::kCompareSwap));
}

TEST_F(WireFormat, Acknowledgement) {
  Device device(network, ipv4(1));
  Peer peer(network, ipv4(2));
  Qp qp(device, sample_path);
  qp.connect(peer.address(), Peer::kQpn, kPsn);
  qp.post_receive({});
  const auto answers =
      peer.send(qp, {.operation = Operation::Send, .ack_request = true, .psn = kPsn});
  EXPECT_EQ(answers.at(0).frame, copy_of(samples::kAck));
}

}  // namespace
}  // namespace hnsx::test
