// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The responder's checks and effects, for a request that is next in sequence. Nothing here
// advances until the whole packet has been placed, so a packet that fails can come again.
#include "engine/transport/responder.hpp"

namespace hnsx::engine {

using namespace hw;

Responder::Verdict Responder::execute(const Header& header, Cursor& payload) {
  if (const Reason fault = fault_of_form(header); fault != Reason::None) return because(fault);
  if (endpoint_.xrc_target)
    if (const Verdict found = select_srq(header.srqn); found != Verdict::Accepted) return found;
  if (header.first) received_ = 0;
  if (goes_inline(header)) [[unlikely]]
    return execute_inline_send(header, payload);

  Verdict verdict;
  if (header.operation == Operation::Send)
    verdict = execute_send(header, payload);
  else if (header.operation == Operation::Write)
    verdict = execute_write(header, payload);
  else if (const Reason fault = fault_of_reply(header); fault != Reason::None)
    verdict = because(fault);
  else if (header.operation == Operation::AtomicWrite)
    verdict = execute_atomic_write(header, payload);
  else if (is_wide(header.operation))
    verdict = execute_wide_atomic(header, payload);
  else if (header.operation == Operation::Flush)
    verdict = execute_flush(header);
  else
    verdict = header.operation == Operation::Read ? execute_read(header) : execute_atomic(header);
  if (verdict != Verdict::Accepted) return verdict;

  received_ += header.length;
  unfinished_ = header.last ? std::nullopt : std::optional(header.operation);
  if (header.last && (header.operation == Operation::Send || header.suffix != OpcodeSuffix::None))
    endpoint_.rq.complete(completion_for(header), header.solicited);
  return verdict;
}

[[gnu::noinline]] Responder::Verdict Responder::select_srq(u32 srqn) {
  const SharedReceiveQueue* const srq = endpoint_.rq.select(srqn);
  if (srq == nullptr) return because(Reason::SrqUnknown, Verdict::NoSuchSrq);
  if (srq->xrc_cq()->overflowed()) return because(Reason::CqOverrun, Verdict::NoSuchSrq);
  if (srq->xrcd() != endpoint_.settings.qkey)
    return because(Reason::SrqUnknown, Verdict::ForeignSrq);
  endpoint_.domain.pd = endpoint_.receive_domain.pd = srq->pd();
  return Verdict::Accepted;
}

Reason Responder::fault_of_form(const Header& header) const {
  if (header.operation == Operation::Oversized) return Reason::PathMtusDiffer;
  if (header.operation == Operation::Unsupported ||
      (header.first ? unfinished_.has_value() : unfinished_ != header.operation) ||
      (header.length == 0 && !(header.first && header.last)))
    return Reason::MalformedRequest;
  return header.last || header.length % endpoint_.settings.mtu == 0 ? Reason::None
                                                                    : Reason::PathMtusDiffer;
}

// Of a request that takes more than an ACK to answer.
Reason Responder::fault_of_reply(const Header& header) const {
  const Settings& settings = endpoint_.settings;
  bool is_allowed = settings.remote_atomic;
  bool fits = header.length == 0;
  if (header.operation == Operation::Read) {
    is_allowed = settings.remote_read;
    fits &= header.dma_length <= kMaxMessageSize;
  } else if (header.operation == Operation::Flush) {
    is_allowed = settings.remote_flush;
  } else if (header.operation == Operation::AtomicWrite) {
    is_allowed = settings.remote_write;
    fits = header.length == kPlainAtomicBytes && header.dma_length == header.length;
  } else if (is_wide(header.operation)) {
    is_allowed = settings.remote_wide_atomic;
    fits = is_wide_atomic(header.dma_length) &&
           header.length == operand_bytes(header.operation, header.dma_length);
  }
  if (!is_allowed) return Reason::QpRightMissing;
  if (!fits) return Reason::MalformedRequest;
  return replies_.has_room() ? Reason::None : Reason::TooManyReads;
}

// For a transfer that has failed, at this end or at the sender's.
[[gnu::cold, gnu::noinline]] Responder::Verdict Responder::verdict_for(const Cursor& memory,
                                                                       Verdict error) {
  if (!memory.faulted()) return Verdict::Lost;
  return endpoint_.waits_for(memory, PageWait::Requests) ? Verdict::NoPage
                                                         : because(memory.reason(), error);
}

Responder::Verdict Responder::execute_send(const Header& header, Cursor& payload) {
  const ReceiveWork* work = endpoint_.rq.claim();
  if (work == nullptr) return Verdict::NotReady;
  if (u64{received_} + header.length > std::min<u64>(work->capacity, kMaxMessageSize))
    return because(Reason::ReceiveTooShort, Verdict::ReceiveTooShort);

  Cursor target = endpoint_.receive_buffer(*work, received_, header.length);
  if (!transfer(target, payload, header.length))
    return verdict_for(target, Verdict::ReceiveInaccessible);
  return invalidate(header);
}

// A SEND of one packet, which fits its receive, and its CQE or its receive WQE.
bool Responder::goes_inline(const Header& header) {
  const Settings& settings = endpoint_.settings;
  if (!settings.cqe_inline && !settings.rq_inline) return false;
  if (header.operation != Operation::Send || !header.first || !header.last) return false;
  const ReceiveWork* const work = endpoint_.rq.claim();
  if (!work || header.length == 0 || header.length > work->capacity) return false;
  return (settings.cqe_inline && header.length <= sizeof(CqeData)) ||
         (settings.rq_inline && header.length <= endpoint_.rq.claimed_wqe().size());
}

// The receive's keys are left for the provider to check.
[[gnu::noinline]] Responder::Verdict Responder::execute_inline_send(const Header& header,
                                                                    Cursor& payload) {
  CqeData data{};
  const bool in_cqe = endpoint_.settings.cqe_inline && header.length <= data.size();
  Cursor target(in_cqe ? std::span<u8>(data) : endpoint_.rq.claimed_wqe());
  if (!transfer(target, payload, header.length)) return Verdict::Lost;
  if (const Verdict verdict = invalidate(header); verdict != Verdict::Accepted) return verdict;

  received_ = header.length;
  Cqe cqe = completion_for(header);
  hr_reg_write(cqe, CQE_CQE_INLINE, in_cqe ? 1 : 0);
  hr_reg_write(cqe, CQE_RQ_INLINE, !in_cqe);
  endpoint_.rq.complete(cqe, header.solicited, in_cqe ? &data : nullptr);
  return Verdict::Accepted;
}

Responder::Verdict Responder::invalidate(const Header& header) {
  if (header.suffix == OpcodeSuffix::Invalidate) {
    Region* region = endpoint_.domain.find(header.immediate_or_key);
    if (!region || !region->invalidate(header.immediate_or_key, Side::Remote, endpoint_.domain))
      return because(Reason::InvalidationDenied, Verdict::InvalidationDenied);
  }
  return Verdict::Accepted;
}

Responder::Verdict Responder::execute_write(const Header& header, Cursor& payload) {
  if (!endpoint_.settings.remote_write) return because(Reason::QpRightMissing);
  if (header.first) write_target_ = {header.address, header.dma_length, header.rkey};
  const u32 remaining = write_target_.length - received_;
  if (header.last ? header.length != remaining : header.length >= remaining)
    return because(Reason::MalformedRequest);
  if (header.suffix == OpcodeSuffix::Immediate && !endpoint_.rq.claim()) return Verdict::NotReady;

  // Its constructor sets all that is read, so the compiler need not clear it first.
  __attribute__((uninitialized)) Cursor target =
      endpoint_.remote_buffer(write_target_, Access::RemoteWrite, received_);
  if (transfer(target, payload, header.length)) {
    if (header.last) endpoint_.count(Counter::RxWrites);
    return Verdict::Accepted;
  }
  const bool immediate = header.suffix == OpcodeSuffix::Immediate;
  return verdict_for(target, immediate ? Verdict::WriteWithImmediateDenied : Verdict::AccessError);
}

[[gnu::flatten, gnu::noinline]] Responder::Verdict Responder::execute_read(const Header& header) {
  // Checked now as well as for each response, so that no later request runs after a bad one.
  const Segment memory{header.address, header.dma_length, header.rkey};
  Cursor source = endpoint_.remote_buffer(memory, Access::RemoteRead);
  if (memory.length != 0 && source.peek(1).empty())
    return verdict_for(source, Verdict::AccessError);
  if (!replies_.add_read(header, expected_, expected_ + packets_of(header), msn_ + 1,
                         endpoint_.domain.pd))
    return Verdict::NoMemory;
  endpoint_.count(Counter::RxReads);
  return Verdict::Accepted;
}

Responder::Verdict Responder::execute_atomic(const Header& header) {
  return run_atomic(header, kPlainAtomicBytes, &header.swap_add, &header.compare);
}

[[gnu::noinline]] Responder::Verdict Responder::execute_atomic_write(const Header& header,
                                                                     Cursor& payload) {
  u64 value;
  Cursor copy({reinterpret_cast<u8*>(&value), sizeof(value)});
  if (!transfer(copy, payload, sizeof(value))) return Verdict::Lost;

  const Segment memory{header.address, sizeof(value), header.rkey};
  Cursor target = endpoint_.remote_buffer(memory, Access::RemoteWrite);
  std::span<u64> word;
  const Verdict verdict = reach_word(header, target, sizeof(value), word);
  if (verdict != Verdict::Accepted) return verdict;
  if (!replies_.add_empty(header, expected_, msn_ + 1)) return Verdict::NoMemory;
  std::atomic_ref(word[0]).store(value, std::memory_order_release);
  return Verdict::Accepted;
}

// Earlier requests have been placed already, by a CPU, and the QP's lock orders those stores before
// the response. No region has the right to a persistent flush.
[[gnu::noinline]] Responder::Verdict Responder::execute_flush(const Header& header) {
  const u32 placement = header.flush % (1U << kSelectivityShift);
  const u32 selectivity = header.flush >> kSelectivityShift & FLUSH_SELECTIVITY.max;
  if (placement == 0 || placement > (kFlushGlobal | kFlushPersistent) ||
      selectivity > kFlushWholeRegion)
    return because(Reason::MalformedRequest);

  std::optional<Segment> range;
  if (selectivity != kFlushWholeRegion) range = {header.address, header.dma_length, header.rkey};
  Region* const region = endpoint_.domain.find(header.rkey);
  if (!region || !region->allows_flush(header.rkey, range, endpoint_.domain)) {
    const Refusal refusal =
        endpoint_.domain.explain({header.address, header.dma_length, header.rkey}, Access::Flush);
    return because(reason_for(refusal, Side::Remote), Verdict::AccessError);
  }
  if (placement != kFlushGlobal) return because(Reason::RkeyRightMissing, Verdict::AccessError);
  return replies_.add_empty(header, expected_, msn_ + 1) ? Verdict::Accepted : Verdict::NoMemory;
}

[[gnu::noinline]] Responder::Verdict Responder::execute_wide_atomic(const Header& header,
                                                                    Cursor& payload) {
  const u32 width = header.dma_length;
  u64 operands[2 * kWidestAtomicBytes / sizeof(u64)];
  Cursor copy({reinterpret_cast<u8*>(operands), sizeof(operands)});
  if (!transfer(copy, payload, header.length)) return Verdict::Lost;
  return run_atomic(header, width, operands, operands + width / sizeof(u64));
}

// Being aligned, the value lies within one page. In a zero-based region an aligned address may name
// one that is not.
Responder::Verdict Responder::reach_word(const Header& header, Cursor& target, u32 width,
                                         std::span<u64>& words) {
  if (header.address % width != 0) return because(Reason::Misaligned);
  const std::span<u8> bytes = target.peek(width);
  if (bytes.empty()) return verdict_for(target, Verdict::AccessError);
  if (reinterpret_cast<uintptr_t>(bytes.data()) % width != 0) return because(Reason::Misaligned);
  words = {reinterpret_cast<u64*>(bytes.data()), width / sizeof(u64)};
  return bytes.size() == width ? Verdict::Accepted
                               : because(Reason::RkeyOutOfRange, Verdict::AccessError);
}

[[gnu::noinline]] Responder::Verdict Responder::run_atomic(const Header& header, u32 width,
                                                           const u64* swap_add,
                                                           const u64* compare) {
  const Segment memory{header.address, width, header.rkey};
  Cursor target = endpoint_.remote_buffer(memory, Access::RemoteAtomic);
  std::span<u64> words;
  const Verdict verdict = reach_word(header, target, width, words);
  if (verdict != Verdict::Accepted) return verdict;

  const bool adds =
      header.operation == Operation::FetchAdd || header.operation == Operation::WideFetchAdd;
  const auto run = [&] {
    return adds ? fetch_add(words, swap_add) : compare_swap(words, compare, swap_add);
  };
  if (!replies_.add_atomic(header, expected_, msn_ + 1, run)) return Verdict::NoMemory;
  endpoint_.count(Counter::RxAtomics);
  return Verdict::Accepted;
}

Cqe Responder::completion_for(const Header& header) const {
  Cqe cqe = Endpoint::receive_completion(header, received_);
  hr_reg_write(cqe, CQE_RMT_QPN, endpoint_.settings.dest_qpn);
  return cqe;
}

}  // namespace hnsx::engine
