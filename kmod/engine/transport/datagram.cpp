// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/transport/datagram.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

// Only the kernel may give a QP such a key, so a WQE that names one gets the QP's own.
constexpr u32 kControlledQkey = 0x80000000;

// ib_core logs every MAD of another version, and takes a short one for whole.
bool is_mad(const Header& header, Cursor& payload) {
  constexpr u32 kSize = 256, kBaseVersion = 1;
  if (header.length != kSize) return false;
  const std::span<const u8> version = payload.peek(1);
  return !version.empty() && version.front() == kBaseVersion;
}

}  // namespace

bool send_datagram(Endpoint& endpoint, SendWork& work, Wire& wire, Budget& budget) {
  if (!wire.has_room()) return false;
  const u32 qkey = hr_reg_read(work.wqe, UD_WQE_QKEY);
  const Header header{
      .operation = Operation::Datagram,
      .suffix =
          work.opcode() == WqeOpcode::SendWithImm ? OpcodeSuffix::Immediate : OpcodeSuffix::None,
      .solicited = hr_reg_read(work.wqe, WQE_SE),
      .dest_qpn = hr_reg_read(work.wqe, UD_WQE_DQPN),
      .psn = endpoint.datagram_psn,
      .length = work.length,
      .immediate_or_key = hr_reg_read(work.wqe, WQE_IMMTDATA),
      .qkey = (qkey & kControlledQkey) != 0 ? endpoint.settings.qkey : qkey,
      .source_qpn = endpoint.qpn,
  };
  Cursor payload = work.payload(endpoint.domain, 0);
  budget.spend(1);
  if (!wire.send(header, payload) || endpoint.waits_for(payload, PageWait::Sends)) return false;
  endpoint.datagram_psn++;
  // A QP that sends to itself may have failed as the receiver, and flushed this work.
  if (!endpoint.can_send()) return true;
  if (payload.faulted()) work.fail(CqeStatus::LocalProtection, payload.reason());
  work.started = true;
  return true;
}

[[gnu::noinline]] void receive_datagram(Endpoint& endpoint, const Path& path, Recipient to,
                                        const Header& header, Cursor& payload) {
  if (header.qkey != endpoint.settings.qkey)
    return endpoint.drop(Counter::RxWrongQkey, Reason::WrongQkey);
  if (endpoint.qpn == kGsiQpn && !is_mad(header, payload))
    return endpoint.drop(Counter::RxMalformed, Reason::MalformedRequest);
  // Anybody can send a datagram, so one that is too long must not cost the QP anything.
  const ReceiveWork* work = endpoint.rq.claim();
  if (work == nullptr || kGrhSize + header.length > work->capacity) {
    if (work == nullptr && endpoint.qpn == kGsiQpn) endpoint.count(Counter::GsiRxDropped);
    return work ? endpoint.drop(Counter::RxTooLong, Reason::ReceiveTooShort)
                : endpoint.drop(Counter::RxNoBuffer, Reason::NoReceivePosted);
  }

  std::array<u8, kGrhSize> grh = grh_of(path, header);
  Cursor prefix(grh);
  Cursor target = endpoint.receive_buffer(*work, 0, kGrhSize + header.length);
  if (!transfer(target, prefix, kGrhSize) || !transfer(target, payload, header.length)) {
    if (!target.faulted() || endpoint.waits_for(target, PageWait::Requests)) return;
    const Reason reason = target.reason();
    endpoint.complete_receive_in_error(CqeStatus::LocalProtection, reason);
    return endpoint.fail(reason);
  }

  Cqe cqe = Endpoint::receive_completion(header, kGrhSize + header.length);
  hr_reg_enable(cqe, CQE_GRH);
  hr_reg_write(cqe, CQE_RMT_QPN, header.source_qpn);
  hr_reg_write(cqe, CQE_PORT_TYPE, is_ipv4(path.source) ? NetworkType::Ipv4 : NetworkType::Ipv6);
  hr_reg_write(cqe, CQE_VID_VLD, to.vlan != kNoVlan);
  hr_reg_write(cqe, CQE_VID, to.vlan);
  hr_reg_write(cqe, CQE_GID_VLD, to.gid_index.has_value());
  hr_reg_write(cqe, CQE_GID_IDX, to.gid_index.value_or(0));
  endpoint.rq.complete(cqe, header.solicited);
}

}  // namespace hnsx::engine
