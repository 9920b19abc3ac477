// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The requester's way out: from work to packets.
#include "engine/transport/requester.hpp"

#include "engine/transport/psn.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

struct Meaning {
  Operation operation;
  OpcodeSuffix suffix = OpcodeSuffix::None;
};

Meaning meaning_of(const SendWork& work) {
  switch (work.opcode()) {
    case WqeOpcode::SendWithInv:
      return {Operation::Send, OpcodeSuffix::Invalidate};
    case WqeOpcode::SendWithImm:
      return {Operation::Send, OpcodeSuffix::Immediate};
    case WqeOpcode::Write:
      return {Operation::Write};
    case WqeOpcode::WriteWithImm:
      return {Operation::Write, OpcodeSuffix::Immediate};
    case WqeOpcode::Read:
      return {Operation::Read};
    case WqeOpcode::AtomicWrite:
      return {Operation::AtomicWrite};
    case WqeOpcode::CompareSwap:
      return {work.is_wide_atomic() ? Operation::WideCompareSwap : Operation::CompareSwap};
    case WqeOpcode::FetchAdd:
      return {work.is_wide_atomic() ? Operation::WideFetchAdd : Operation::FetchAdd};
    default:
      return {Operation::Send};
  }
}

// Of work that is local: the key that it changes.
u32 key_changed_by(const SendWork& work) {
  static_assert(std::is_same_v<decltype(BIND_NEW_RKEY), decltype(WQE_INV_KEY)>);
  return work.opcode() == WqeOpcode::FastRegister ? hr_reg_read(work.wqe, RC_WQE_RKEY)
                                                  : hr_reg_read(work.wqe, WQE_INV_KEY);
}

}  // namespace

void Requester::start_at(u32 psn) {
  unacknowledged_ = next_ = highest_ = assigned_ = first_sequence(psn);
}

u32 Requester::next_psn() const { return next_ & kPsnMask; }

void Requester::transmit(Wire& wire, Budget& budget) {
  while (state_ != RetryState::RnrWait && !budget.spent() && next_ - unacknowledged_ < kWindow) {
    if (current_ == nullptr) current_ = admit();
    if (current_ == nullptr || !current_->ok() || !advance(*current_, wire, budget)) break;
    if (next_ == current_->end) current_ = current_->next;
    if (endpoint_.service == Service::Uc) progress_to(next_);
  }
  retire();
}

SendWork* Requester::admit() {
  SendWork* work = endpoint_.sq.fetch();
  if (work == nullptr) return nullptr;
  work->first = assigned_;
  if (!work->is_local()) assigned_ += packets_for(work->length, endpoint_.settings.mtu);
  work->end = assigned_;
  return work;
}

bool Requester::may_start(const SendWork& work) const {
  if (work.is_fenced() && fence_ > unacknowledged_) return false;
  if (!work.is_local()) return true;
  // Earlier work may yet be sent again, and must then find its key.
  const u32 key = key_changed_by(work);
  for (const SendWork* earlier = endpoint_.sq.oldest(); earlier != &work; earlier = earlier->next)
    if (earlier->uses_region_of(key)) return false;
  return true;
}

// Does the next piece of `work`. False if it has to wait, or has failed.
bool Requester::advance(SendWork& work, Wire& wire, Budget& budget) {
  if (!work.started) {
    if (!may_start(work)) return false;
    work.started = true;
    if (work.expects_response()) fence_ = work.end;
    if (work.is_local()) execute_locally(work);
  }
  if (!work.is_local() && !work.expects_response()) return send_data(work, wire, budget);
  budget.spend(1);
  return work.is_local() ? work.ok() : send_request(work, wire);
}

void Requester::execute_locally(SendWork& work) const {
  const Domain& domain = endpoint_.domain;
  const u32 key = key_changed_by(work);
  const auto change = [&](Region& region) {
    if (work.opcode() == WqeOpcode::BindWindow) return region.bind(work.wqe, domain);
    if (work.opcode() == WqeOpcode::LocalInvalidate)
      return region.invalidate(key, Side::Local, domain);
    return domain.privileged && region.fast_register(work.wqe);
  };
  Region* const region = domain.find(key);
  if (!region || !change(*region)) work.status = CqeStatus::MwBind;
}

Header Requester::header_for(const SendWork& work, u32 offset) const {
  return {
      .operation = meaning_of(work).operation,
      .connection = endpoint_.service,
      .dest_qpn = endpoint_.settings.dest_qpn,
      .psn = next_psn(),
      .srqn = hr_reg_read(work.wqe, RC_WQE_XRC_SRQN),
      .rkey = hr_reg_read(work.wqe, RC_WQE_RKEY),
      .dma_length = work.length - offset,
      .address = hr_reg_read(work.wqe, RC_WQE_VA) + offset,
  };
}

bool Requester::send_data(SendWork& work, Wire& wire, Budget& budget) {
  const u32 mtu = endpoint_.settings.mtu;
  const u32 offset = (next_ - work.first) * mtu;
  const u32 window = (unacknowledged_ + kWindow - next_) * mtu;

  Header header = header_for(work, offset);
  header.length = std::min({work.length - offset, wire.longest_run(mtu), window});
  const u64 end = next_ + packets_for(header.length, mtu);
  header.first = offset == 0;
  header.last = end == work.end;
  header.ack_request = endpoint_.service != Service::Uc &&
                       (header.last || end / kAckInterval != next_ / kAckInterval);
  if (header.last) {
    header.suffix = meaning_of(work).suffix;
    header.immediate_or_key = hr_reg_read(work.wqe, WQE_IMMTDATA);
    const bool takes_receive =
        header.operation == Operation::Send || header.suffix != OpcodeSuffix::None;
    header.solicited = takes_receive && hr_reg_read(work.wqe, WQE_SE);
  }

  Cursor payload = work.payload(endpoint_.domain, offset);
  wire.send(header, payload);
  budget.spend_on_bytes(header.length);
  if (payload.faulted()) {
    work.status = CqeStatus::LocalProtection;
    return false;
  }
  sent_up_to(end);
  return true;
}

bool Requester::send_request(SendWork& work, Wire& wire) {
  // The pieces of a READ have fixed ends, so that a repeat lies within the request that it repeats.
  const u64 end =
      std::min(work.end, work.first + round_up(next_ - work.first + 1, kPacketsPerRead));
  if (end - unacknowledged_ > kWindow ||
      requests_sent_ - requests_answered_ >= endpoint_.settings.max_reads)
    return false;

  const u32 mtu = endpoint_.settings.mtu;
  Header header = header_for(work, (next_ - work.first) * mtu);
  header.ack_request = true;
  header.dma_length = std::min<u32>(header.dma_length, (end - next_) * mtu);
  header.swap_add = hr_reg_read(work.wqe, RC_WQE_SWAP_ADD);
  header.compare = hr_reg_read(work.wqe, RC_WQE_COMPARE);

  if (is_wide(header.operation)) header.length = operand_bytes(header.operation, work.length);
  if (!work.fetches()) header.length = work.length;
  Cursor operands =
      work.fetches() ? Cursor({work.operands(), header.length}) : work.payload(endpoint_.domain, 0);
  wire.send(header, operands);
  if (operands.faulted()) {
    work.status = CqeStatus::LocalProtection;
    return false;
  }
  request_ends_[requests_sent_++ % kMaxReads] = end;
  sent_up_to(end);
  return true;
}

void Requester::sent_up_to(u64 end) {
  if (next_ < highest_) endpoint_.count(Counter::Retransmissions);
  next_ = end;
  highest_ = std::max(highest_, end);
}

}  // namespace hnsx::engine
