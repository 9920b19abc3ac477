// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The packet parser, the responder and the requester's way in, against a peer that knows the
// sequence numbers and the keys, and whose ICRC is right unless it chooses otherwise.
#include "engine/transport/icrc.hpp"
#include "scene.hpp"
#include "targets.hpp"

namespace hnsx::fuzz {
namespace {

using namespace hw;
using Receives = Scene::Receives;
using sim::require;
using test::Header;
using test::Peer;

constexpr u32 kBthInIpv4 = 20 + 8, kBthInIpv6 = 40 + 8;
constexpr u32 kLongestPayload = 9000;

struct Role {
  Service service;
  Receives receives;
  u8 opcodes;  // the top three bits of each
};

class Session {
 public:
  explicit Session(Input& input) : input_(input) {
    qp_.connect(scene_.peer.address(), Peer::kQpn, heard_psns_.front());
    // So slow, and so short, that frames wait in the host and some are refused.
    if (input_.rarely())
      scene_.network.in_sender = {.bits_per_second = 1'000'000, .queue_bytes = 8192};
    if (role_.service != Service::Ud && role_.service != Service::Xrc) scene_.open_a_window(qp_);
    if (role_.service == Service::Ud)
      require(hnsx_engine_group_attach(scene_.device.engine(), group().data(), qp_.qpn) == 0,
              "a UD QP can join a group");
  }

  void step() {
    switch (input_.below(19)) {
      case 0 ... 6:
        send(sent_.emplace_back(any_frame()));
        break;
      case 7:
        if (!sent_.empty()) send(sent_.rbegin()[input_.below(32) % sent_.size()]);
        break;
      case 8 ... 9:
        if (++receives_ < test::Qp::kDepth) scene_.post_receive(qp_, role_.receives);
        break;
      case 10 ... 12:
        if (role_.receives != Receives::Xrc && ++requests_ < test::Qp::kDepth)
          scene_.post_request(qp_, role_.service, scene_.peer.address(), Peer::kQpn);
        break;
      case 13:
        return listen(input_.among({1, 11, 3, 25}) * sim::kMillisecond);
      case 14:
        return send_noise();
      case 15 ... 17:
        scene_.page();
        break;
      default:
        scene_.disturb();
    }
    // Otherwise it comes in one batch with the next.
    if (!input_.flag()) listen(2 * sim::Network::kLatency);
  }

  void finish() {
    sim::fail_allocations({});
    listen(4 * sim::Network::kLatency);
    qp_.move_to(QpState::Error);
    if (role_.service == Service::Ud)
      hnsx_engine_group_detach(scene_.device.engine(), group().data(), qp_.qpn);
    if (role_.receives != Receives::Own) return;
    for (u32 id = 0; id < std::min(receives_, test::Qp::kDepth - 1); id++) {
      const std::optional completion = qp_.poll_receive();
      require(completion && completion->wr_id == id, "each receive completes, in order");
    }
    require(qp_.receive_cq.empty(), "no receive completes twice");
  }

 private:
  u8 any_opcode() {
    constexpr u8 kWideAtomics = 0xc0, kSendOnly = 4, kCnp = 0x81;
    const u32 choice = input_.below(40);
    if (choice < 32) return role_.opcodes | (choice ^ kSendOnly);
    if (choice < 38) return kWideAtomics + choice % 3;
    return choice == 38 ? kCnp : input_.any<u8>();
  }

  // The engine's decoder says which headers the opcode calls for.
  static Header header_of(u8 opcode) {
    std::array<u8, 64> bytes{opcode, 0, 0xff, 0xff};
    Header header;
    return engine::decode(bytes, header) ? header : Header{};
  }

  u32 any_psn(const Header& header) {
    if (!header.is_response()) return input_.around(hr_reg_read(qp_.query(), QPC_RX_REQ_EPSN));
    const u32 age = input_.below(8) % heard_psns_.size();
    return input_.around(heard_psns_.rbegin()[age] + input_.below(4));
  }

  Bytes any_frame() {
    const u8 opcode = any_opcode();
    Header header = header_of(opcode);
    header.psn = any_psn(header);
    header.ack_request = !input_.flag();
    header.solicited = input_.rarely();
    if (input_.rarely()) header.ecn = input_.among({engine::Ecn::Capable, engine::Ecn::Congested});
    header.qkey = test::Qp::kQkey + input_.rarely();
    if (header.is_response()) header.syndrome ^= input_.any<u8>();
    if (header.suffix == engine::OpcodeSuffix::Invalidate)
      header.immediate_or_key = scene_.any_key();
    if (role_.service == Service::Xrc) header.srqn = scene_.any_srqn();

    const test::UserSge memory = scene_.any_sge(scene_.any_length());
    header.address = memory.addr;
    header.rkey = memory.lkey;
    header.dma_length = memory.length;
    const u32 length = input_.flag() ? scene_.any_length() : usual_length(header);

    Bytes frame = scene_.peer.frame_for(qp_, header, Bytes(length % kLongestPayload, 1));
    u8* const bth = &frame[uses_ipv4() ? kBthInIpv4 : kBthInIpv6];
    bth[0] = opcode;
    if (role_.service == Service::Ud && input_.flag()) address_to_group(bth);
    if (input_.rarely()) damage(frame);
    const engine::Frame parts(frame);
    if (engine::parse_frame(parts) && !input_.rarely()) engine::write_icrc(parts);
    return frame;
  }

  bool uses_ipv4() const { return is_ipv4(scene_.peer.address()); }

  Gid group() const {
    Gid gid = scene_.device.address();
    gid[uses_ipv4() ? 12 : 0] = uses_ipv4() ? 239 : 0xff;
    return gid;
  }

  // The destination ends the IP header.
  void address_to_group(u8* bth) const {
    constexpr u32 kUdpSize = 8, kQpnAt = 5;
    const Gid gid = group();
    std::copy_backward(gid.begin() + (uses_ipv4() ? 12 : 0), gid.end(), bth - kUdpSize);
    std::fill_n(bth + kQpnAt, 3, 0xff);
  }

  static u32 usual_length(const Header& header) {
    using enum engine::Operation;
    switch (header.operation) {
      case Read:
      case CompareSwap:
      case FetchAdd:
      case Flush:
      case Ack:
      case AtomicAck:
        return 0;
      default:
        return header.last ? engine::operand_bytes(header.operation, header.dma_length)
                           : Scene::kMtu;
    }
  }

  void damage(Bytes& frame) {
    for (u32 left = input_.below(4); left > 0; left--)
      frame[input_.below(96) % frame.size()] = input_.any<u8>();
    if (input_.flag()) frame.resize(frame.size() - input_.any<u8>() % frame.size());
  }

  void send_noise() {
    Bytes frame(input_.below(96));
    std::ranges::generate(frame, [this] { return input_.any<u8>(); });
    send(frame);
  }

  void send(const Bytes& frame) { scene_.network.send(scene_.device.address(), frame); }

  void listen(u64 duration) {
    for (const Peer::Arrival& arrival : scene_.peer.listen(duration)) {
      if (arrival.header.operation == engine::Operation::Cnp) continue;
      require(arrival.header.service() == role_.service, "a QP keeps to its service");
      if (!arrival.header.is_response()) heard_psns_.push_back(arrival.header.psn);
    }
  }

  Input& input_;
  Scene scene_{input_};
  const Role role_ = input_.among<Role>({{Service::Rc, Receives::Own, 0x00},
                                         {Service::Rc, Receives::Shared, 0x00},
                                         {Service::Uc, Receives::Own, 0x20},
                                         {Service::Ud, Receives::Own, 0x60},
                                         {Service::Xrc, Receives::Xrc, 0xa0},
                                         {Service::Xrc, Receives::None, 0xa0}});
  test::Qp qp_{scene_.device, scene_.qp_of(role_.service, role_.receives)};
  std::vector<u32> heard_psns_{input_.among({0U, 0xfffffeU})};
  std::vector<Bytes> sent_;
  u32 receives_ = 0;
  u32 requests_ = 1;  // the bind
};

}  // namespace

void fuzz_packets(Input& input) {
  Session session(input);
  while (!input.empty()) session.step();
  session.finish();
}

}  // namespace hnsx::fuzz
