// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/queues/send_work.hpp"

#include "engine/queues/blocks.h"
#include "engine/queues/receive_work.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

using Kind = SendWork::Kind;

enum class Needs : u8 { Nothing, Connection, Reliability };

struct OpcodeRule {
  Kind kind = Kind::Unknown;
  Needs needs = Needs::Nothing;
};

constexpr auto kRuleByOpcode = [] {
  std::array<OpcodeRule, WQE_OPCODE.max + 1> rules{};
  const auto set = [&](OpcodeRule rule, auto... opcodes) {
    ((rules[static_cast<u8>(opcodes)] = rule), ...);
  };
  using enum WqeOpcode;
  set({Kind::Message, Needs::Nothing}, Send, SendWithImm);
  set({Kind::Message, Needs::Connection}, Write, WriteWithImm);
  set({Kind::Local, Needs::Connection}, FastRegister, LocalInvalidate, BindWindow);
  set({Kind::Message, Needs::Reliability}, SendWithInv);
  set({Kind::EmptyResponse, Needs::Reliability}, AtomicWrite, Flush);
  set({Kind::Read, Needs::Reliability}, Read);
  set({Kind::Atomic, Needs::Reliability}, CompareSwap, FetchAdd);
  return rules;
}();

constexpr bool offers(Service service, Needs needs) {
  return needs == Needs::Nothing ||
         (needs == Needs::Connection ? is_connected(service) : is_reliable(service));
}

// What comes with a WQE: inline bytes, or SGEs.
struct Attachment {
  u32 inline_bytes = 0;
  u32 sges = 0;
  u32 operand_bytes = 0;
};

constexpr u32 sges_in_wqe(Service service) { return is_connected(service) ? kRcSgesInWqe : 0; }

const u8* rc_payload(const SendWqe& wqe) {
  return reinterpret_cast<const u8*>(&wqe) + kRcPayloadOffset;
}

// These two are false if the WQE is malformed.
bool read_inline(const SendWqe& wqe, u32 extended_depth, Service service, WqeLimits limits,
                 u32& bytes) {
  const bool rc = is_connected(service);
  bytes = rc ? hr_reg_read(wqe, WQE_MSG_LEN) : hr_reg_read(wqe, UD_WQE_INLINE_LEN);
  const u32 in_wqe = rc ? kRcInlineInWqe : kUdInlineInWqe;
  const u32 in_ring = std::min<u32>(limits.inline_bytes, extended_depth * sizeof(Sge));
  return bytes <= (hr_reg_read(wqe, WQE_INL_TYPE) ? in_ring : in_wqe);
}

bool read_attachment(const SendWqe& wqe, OpcodeRule rule, u32 extended_depth, Service service,
                     WqeLimits limits, Attachment& found) {
  if (rule.kind == Kind::Unknown || !offers(service, rule.needs) ||
      (hr_reg_read(wqe, WQE_OPCODE) > WqeOpcode::FastRegister && !limits.any_opcode))
    return false;
  if (rule.kind == Kind::Local) return true;
  if (hr_reg_read(wqe, WQE_INLINE))
    return rule.kind < Kind::Read &&
           read_inline(wqe, extended_depth, service, limits, found.inline_bytes);
  found.sges = hr_reg_read(wqe, WQE_SGE_NUM);
  if (found.sges > std::min<u32>(limits.sges, sges_in_wqe(service) + extended_depth)) return false;
  if (found.sges != 1 || rule.kind != Kind::Atomic) return true;

  const u32 width = hr_reg_read(*reinterpret_cast<const Sge*>(rc_payload(wqe)), SGE_LEN);
  found.operand_bytes = is_wide_atomic(width) ? 2 * width : 0;
  return found.operand_bytes <= (service == Service::Rc ? extended_depth * sizeof(Sge) : 0);
}

constexpr bool fits_block(size_t trailer_bytes) {
  return sizeof(SendWork) + trailer_bytes <= HNSX_BLOCK_BYTES;
}

}  // namespace

SendWork::SendWork(const SendWqe& shared) : wqe(shared) {
  // What gets checked must be what gets used, whatever the user writes meanwhile.
  asm volatile("" : : "r"(&wqe) : "memory");
}

os::Box<SendWork> SendWork::copy_of(const SendWqe& shared, const ExtendedSges& extended,
                                    Service service, WqeLimits limits) {
  auto work = os::construct_in<SendWork>(hnsx_block_take(), shared);
  if (!work) return work;
  const OpcodeRule rule = kRuleByOpcode[static_cast<u8>(work->opcode())];
  Attachment attachment;
  const bool is_valid =
      read_attachment(work->wqe, rule, extended.depth, service, limits, attachment);
  if (!is_valid) attachment = {};
  const size_t trailer_bytes = round_up(attachment.inline_bytes, sizeof(Sge)) +
                               attachment.sges * sizeof(Segment) + attachment.operand_bytes;
  if (!fits_block(trailer_bytes)) [[unlikely]] {
    auto larger =
        os::construct_in<SendWork>(hnsx_alloc_atomic(sizeof(SendWork) + trailer_bytes), work->wqe);
    work.release()->recycle();
    if (!larger) return larger;
    work = std::move(larger);
  }
  work->kind_ = rule.kind;
  work->trailer_bytes = trailer_bytes;

  if (!is_valid)
    work->fail(CqeStatus::LocalQpOperation, Reason::BadRequest);
  else if (attachment.inline_bytes != 0)
    work->copy_inline(attachment.inline_bytes, extended, service);
  else
    work->copy_segments(attachment.sges, extended, service);
  if (attachment.operand_bytes != 0)
    work->copy_extended(work->operands(), attachment.operand_bytes, extended);
  if (work->ok() && work->has_empty_response() &&
      work->length != (work->opcode() == WqeOpcode::Flush ? 0 : kPlainAtomicBytes))
    work->fail(CqeStatus::LocalLength, Reason::BadLength);
  return work;
}

void SendWork::recycle() {
  static_assert(std::is_trivially_destructible_v<SendWork>);
  if (fits_block(trailer_bytes))
    hnsx_block_give(this);
  else
    hnsx_free(this);
}

void SendWork::copy_segments(u32 count, const ExtendedSges& extended, Service service) {
  const auto* in_wqe = reinterpret_cast<const Sge*>(rc_payload(wqe));
  auto* copies = reinterpret_cast<Segment*>(trailer());
  u32 slot = hr_reg_read(wqe, WQE_MSG_START_SGE_IDX);
  u64 total = 0;
  for (u32 i = 0; i < count; i++) {
    copies[i] = read_segment(i < sges_in_wqe(service) ? in_wqe[i] : extended[slot++]);
    total += copies[i].length;
  }
  segment_count_ = count;
  length = total;

  const u32 longest = is_connected(service) ? kMaxMessageSize : bytes_of(Mtu::B4096);
  const auto is_operand = [&] {
    return count == 1 && (total == kPlainAtomicBytes || hw::is_wide_atomic(total));
  };
  if (total > longest || (is_atomic() && !is_operand()))
    fail(CqeStatus::LocalLength, Reason::BadLength);
}

void SendWork::copy_inline(u32 bytes, const ExtendedSges& extended, Service service) {
  length = bytes;
  if (hr_reg_read(wqe, WQE_INL_TYPE)) {
    copy_extended(trailer(), bytes, extended);
  } else if (is_connected(service)) {
    __builtin_memcpy(trailer(), rc_payload(wqe), bytes);
  } else {
    const u64 data = u64{hr_reg_read(wqe, UD_WQE_INLINE_15_0)} |
                     u64{hr_reg_read(wqe, UD_WQE_INLINE_23_16)} << 16 |
                     u64{hr_reg_read(wqe, UD_WQE_INLINE_47_24)} << 24 |
                     u64{hr_reg_read(wqe, UD_WQE_INLINE_63_48)} << 48;
    __builtin_memcpy(trailer(), &data, sizeof(data));
  }
}

[[gnu::noinline]] void SendWork::copy_extended(u8* to, u32 bytes,
                                               const ExtendedSges& extended) const {
  u32 slot = hr_reg_read(wqe, WQE_MSG_START_SGE_IDX);
  for (u32 offset = 0; offset < bytes; offset += sizeof(Sge))
    __builtin_memcpy(to + offset, &extended[slot++], sizeof(Sge));
}

bool SendWork::uses_region_of(u32 key) const {
  return std::ranges::any_of(segments(), [key](const Segment& segment) {
    return mpt_index_of(segment.key) == mpt_index_of(key);
  });
}

Cursor SendWork::payload(const Domain& domain, u32 offset) {
  if (segment_count_ == 0) return Cursor({trailer() + offset, length - offset});
  return {domain, segments(), fetches() ? Access::LocalWrite : Access::LocalRead, offset};
}

}  // namespace hnsx::engine
