// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The responder's checks and effects, for a request that is next in sequence. Nothing here
// advances until the whole packet has been placed, so a packet that fails can come again.
#include "engine/transport/responder.hpp"

namespace hnsx::engine {

using namespace hw;

Responder::Verdict Responder::execute(const Header& header, Cursor& payload) {
  if (!is_well_formed(header)) return Verdict::InvalidRequest;
  if (header.first) received_ = 0;

  Verdict verdict = Verdict::InvalidRequest;
  if (header.operation == Operation::Send)
    verdict = execute_send(header, payload);
  else if (header.operation == Operation::Write)
    verdict = execute_write(header, payload);
  else if (header.length == 0 && replies_.has_room())
    verdict = header.operation == Operation::Read ? execute_read(header) : execute_atomic(header);
  if (verdict != Verdict::Accepted) return verdict;

  received_ += header.length;
  unfinished_ = header.last ? std::nullopt : std::optional(header.operation);
  if (header.last && (header.operation == Operation::Send || header.rider != Rider::None))
    complete_receive(header);
  return verdict;
}

bool Responder::is_well_formed(const Header& header) const {
  if (header.operation == Operation::Unsupported) return false;
  if (header.first ? unfinished_.has_value() : unfinished_ != header.operation) return false;
  if (header.length == 0) return header.first && header.last;
  return header.last || header.length % endpoint_.settings.mtu == 0;
}

Responder::Verdict Responder::execute_send(const Header& header, Cursor& payload) {
  const ReceiveWork* work = endpoint_.rq.claim();
  if (work == nullptr) return Verdict::NotReady;
  if (u64{received_} + header.length > std::min<u64>(work->capacity, kMaxMessageSize))
    return Verdict::ReceiveTooShort;

  Cursor target(endpoint_.receive_domain, work->segments(), Access::LocalWrite, received_);
  if (!transfer(target, payload, header.length))
    return target.faulted() ? Verdict::ReceiveInaccessible : Verdict::Lost;

  if (header.rider == Rider::Invalidate) {
    Region* region = endpoint_.domain.find(header.rider_value);
    if (!region || !region->invalidate(header.rider_value, Side::Remote))
      return Verdict::AccessError;
  }
  return Verdict::Accepted;
}

Responder::Verdict Responder::execute_write(const Header& header, Cursor& payload) {
  if (!endpoint_.settings.remote_write) return Verdict::InvalidRequest;
  if (header.first) write_target_ = {header.address, header.dma_length, header.rkey};
  const u32 remaining = write_target_.length - received_;
  if (header.last ? header.length != remaining : header.length >= remaining)
    return Verdict::InvalidRequest;
  if (header.rider == Rider::Immediate && !endpoint_.rq.claim()) return Verdict::NotReady;

  Cursor target(endpoint_.domain, {&write_target_, 1}, Access::RemoteWrite, received_);
  if (transfer(target, payload, header.length)) return Verdict::Accepted;
  return target.faulted() ? Verdict::AccessError : Verdict::Lost;
}

Responder::Verdict Responder::execute_read(const Header& header) {
  if (!endpoint_.settings.remote_read || header.dma_length > kMaxMessageSize)
    return Verdict::InvalidRequest;
  // Checked now as well as for each response, so that no later request runs after a bad one.
  const Segment memory{header.address, header.dma_length, header.rkey};
  Cursor source(endpoint_.domain, {&memory, 1}, Access::RemoteRead);
  if (memory.length != 0 && source.peek(1).empty()) return Verdict::AccessError;
  replies_.add(header, expected_, expected_ + packets_of(header), msn_ + 1);
  return Verdict::Accepted;
}

Responder::Verdict Responder::execute_atomic(const Header& header) {
  if (!endpoint_.settings.remote_atomic || header.address % sizeof(u64) != 0)
    return Verdict::InvalidRequest;
  const Segment memory{header.address, sizeof(u64), header.rkey};
  Cursor target(endpoint_.domain, {&memory, 1}, Access::RemoteAtomic);
  const std::span<u8> bytes = target.peek(memory.length);
  if (bytes.size() != memory.length) return Verdict::AccessError;

  const std::atomic_ref<u64> word(*reinterpret_cast<u64*>(bytes.data()));
  u64 original = header.compare;
  if (header.operation == Operation::FetchAdd)
    original = word.fetch_add(header.swap_add);
  else
    word.compare_exchange_strong(original, header.swap_add);
  replies_.add(header, expected_, expected_ + 1, msn_ + 1, original);
  return Verdict::Accepted;
}

void Responder::complete_receive(const Header& header) {
  Cqe cqe = Endpoint::receive_completion(header, received_);
  hr_reg_write(cqe, CQE_RMT_QPN, endpoint_.settings.dest_qpn);
  endpoint_.rq.complete(cqe, header.solicited);
}

}  // namespace hnsx::engine
