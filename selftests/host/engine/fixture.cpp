// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fixture.hpp"

namespace hnsx::test {
namespace {

Completion await(Qp& qp, const Cq& cq, std::optional<Completion> (Qp::*poll)()) {
  sim::run_until([&] { return !cq.empty(); });
  if (const std::optional<Completion> completion = (qp.*poll)()) return *completion;
  ADD_FAILURE() << "no completion on CQ " << cq.cqn;
  Completion none{~u64{0}, {}};
  hr_reg_write(none.cqe, CQE_STATUS, CqeStatus::General);
  return none;
}

}  // namespace

Link::Link(Device& near, Device& far, const Tweak<QpChange>& tweak, u32 psn)
    : client(near, tweak), server(far, tweak), local(near, kRegionSize), remote(far, kRegionSize) {
  client.connect(far.address(), server.qpn, psn);
  server.connect(near.address(), client.qpn, psn);
}

void Link::send(u32 flags) {
  server.post_receive({});
  client.post(request(WqeOpcode::Send, flags), {});
  settle();
}

Bytes pattern(u32 length, u32 seed) {
  Bytes bytes(length);
  u8* byte = bytes.data();
  for (u32 state = seed; length > 0; length--) {
    state = state * 1664525 + 1013904223;
    *byte++ = state >> 24;
  }
  return bytes;
}

SendWqe request(WqeOpcode opcode, u32 flags) {
  return queue::begin_wqe(opcode, flags | queue::kSendSignaled);
}

SendWqe request(WqeOpcode opcode, const UserSge& remote, u32 flags) {
  SendWqe wqe = request(opcode, flags);
  queue::set_remote(wqe, remote.addr, remote.lkey);
  return wqe;
}

Completion next_send(Qp& qp) { return await(qp, qp.send_cq, &Qp::poll_send); }
Completion next_receive(Qp& qp) { return await(qp, qp.receive_cq, &Qp::poll_receive); }

CqeStatus perform(Qp& qp, const SendWqe& wqe, const Sges& sges) {
  qp.post(wqe, sges);
  return next_send(qp).status();
}

}  // namespace hnsx::test
