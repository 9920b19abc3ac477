// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/memory/integrity.hpp"

#include "engine/memory/dma.hpp"
#include "engine/memory/guard.h"

namespace hnsx::engine {

using namespace hw;

namespace {

bool has_tuples(const PiDomain& domain) { return hr_reg_read(domain, PI_HAS_TUPLES); }

u32 reference_tag(u32 block, const PiDomain& domain) {
  return hr_reg_read(domain, PI_REF_TAG) + (hr_reg_read(domain, PI_REF_REMAP) ? block : 0);
}

// Widens each of the low four bits to a byte.
constexpr u32 bytes_selected_by(u32 bits) {
  u32 mask = 0;
  for (u32 byte = 0; byte < 4; byte++) mask |= (bits >> byte & 1) * 0xffU << 8 * byte;
  return mask;
}

}  // namespace

Integrity::List::List(const PiList& list)
    : extents_(translate<const PiExtent>(hr_reg_read(list, PI_LIST_ADDR)),
               hr_reg_read(list, PI_LIST_EXTENTS)) {}

std::span<u8> Integrity::List::run(u32 offset, u32 limit) const {
  const auto end_of = [](const PiExtent& extent) { return hr_reg_read(extent, PI_EXTENT_END); };
  const auto extent = std::ranges::upper_bound(extents_, offset, {}, end_of);
  if (extent == extents_.end()) return {};
  const u32 within = offset - hr_reg_read(*extent, PI_EXTENT_START);
  return {translate<u8>(hr_reg_read(*extent, PI_EXTENT_ADDR) + within),
          std::min(limit, end_of(*extent) - offset)};
}

// `visit` gets each piece, and how far into the range it is.
template <class Visit>
void Integrity::List::for_each_piece(u32 offset, u32 length, Visit visit) const {
  for (u32 done = 0; done < length;) {
    const std::span<u8> piece = run(offset + done, length - done);
    if (piece.empty()) return;
    visit(piece, done);
    done += piece.size();
  }
}

Integrity::Integrity(PiTable& table, u32 key, Counters& counters)
    : table_(table),
      counters_(counters),
      key_(key),
      data_(table.data),
      tuples_(table.tuples),
      memory_(table.memory),
      wire_(table.wire),
      block_size_(1U << hr_reg_read(table.settings, PI_BLOCK_SHIFT)),
      stride_(block_size_ + (has_tuples(wire_) ? kTupleSize : 0)),
      check_mask_(hr_reg_read(table.settings, PI_CHECK_MASK)) {
  // Discard an error of the previous registration that nobody has read.
  std::atomic_ref(table.error_state).store(PiErrorState::None);
}

[[gnu::noinline]] std::span<u8> Integrity::run(u32 offset, u32 limit, Direction direction,
                                               TupleBytes& staged) {
  const u32 block = offset / stride_;
  const u32 within = offset % stride_;
  if (within < block_size_)
    return data_.run(block * block_size_ + within, std::min(limit, block_size_ - within));

  staged = direction == Direction::ToWire
               ? send_block(block)
               : std::bit_cast<TupleBytes>(split_tuple_.load(std::memory_order_relaxed));
  return std::span(staged).subspan(within - block_size_, std::min(limit, stride_ - within));
}

[[gnu::noinline]] void Integrity::advance(u32 offset, u32 bytes, Direction direction,
                                          TupleBytes& staged) {
  const u32 block = offset / stride_;
  const u32 end = offset % stride_ + bytes;
  if (direction == Direction::ToWire) {
    if (end == stride_ && !has_tuples(wire_) && has_tuples(memory_)) load_and_check(block);
  } else if (end == stride_) {
    receive_block(block, staged);
  } else if (end > block_size_) {
    split_tuple_.store(std::bit_cast<u64>(staged), std::memory_order_relaxed);
  }
}

TupleBytes Integrity::send_block(u32 block) {
  return encode(has_tuples(memory_) ? translate_tuple(block, load_and_check(block), memory_, wire_)
                                    : make_tuple(block, wire_));
}

void Integrity::receive_block(u32 block, const TupleBytes& staged) {
  if (has_tuples(wire_)) check(block, decode(staged), wire_);
  if (!has_tuples(memory_)) return;
  store(block, has_tuples(wire_) ? translate_tuple(block, decode(staged), wire_, memory_)
                                 : make_tuple(block, memory_));
}

Integrity::Tuple Integrity::decode(const TupleBytes& bytes) {
  const u64 value = __builtin_bswap64(std::bit_cast<u64>(bytes));
  return {static_cast<u16>(value >> 48), static_cast<u16>(value >> 32), static_cast<u32>(value)};
}

TupleBytes Integrity::encode(const Tuple& tuple) {
  const u64 value = u64{tuple.guard} << 48 | u64{tuple.application} << 32 | tuple.reference;
  return std::bit_cast<TupleBytes>(__builtin_bswap64(value));
}

u16 Integrity::guard_of(u32 block, const PiDomain& domain) const {
  const bool ip = hr_reg_read(domain, PI_IP_GUARD);
  u16 guard = hr_reg_read(domain, PI_GUARD_SEED);
  data_.for_each_piece(block * block_size_, block_size_, [&](std::span<u8> piece, u32 done) {
    guard = ip ? hnsx_ip_sum(guard, piece.data(), piece.size(), done)
               : hnsx_t10_crc(guard, piece.data(), piece.size());
  });
  return ip ? ~guard : guard;
}

Integrity::Tuple Integrity::make_tuple(u32 block, const PiDomain& domain) const {
  return {guard_of(block, domain), static_cast<u16>(hr_reg_read(domain, PI_APP_TAG)),
          reference_tag(block, domain)};
}

// A tag with the same format in both domains is copied, even if wrong, for the next check to see.
Integrity::Tuple Integrity::translate_tuple(u32 block, Tuple tuple, const PiDomain& from,
                                            const PiDomain& to) const {
  const auto differ = [&](auto field) {
    return hr_reg_read(from, field) != hr_reg_read(to, field);
  };
  if (differ(PI_IP_GUARD) || differ(PI_GUARD_SEED)) tuple.guard = guard_of(block, to);
  if (differ(PI_APP_TAG)) tuple.application = hr_reg_read(to, PI_APP_TAG);
  if (differ(PI_REF_TAG) || differ(PI_REF_REMAP)) tuple.reference = reference_tag(block, to);
  return tuple;
}

Integrity::Tuple Integrity::load_and_check(u32 block) {
  TupleBytes bytes{};
  tuples_.for_each_piece(block * kTupleSize, kTupleSize, [&](std::span<u8> piece, u32 done) {
    std::ranges::copy(piece, &bytes[done]);
  });
  check(block, decode(bytes), memory_);
  return decode(bytes);
}

void Integrity::store(u32 block, const Tuple& tuple) const {
  const TupleBytes bytes = encode(tuple);
  tuples_.for_each_piece(block * kTupleSize, kTupleSize, [&](std::span<u8> piece, u32 done) {
    std::copy_n(&bytes[done], piece.size(), piece.data());
  });
}

void Integrity::check(u32 block, const Tuple& tuple, const PiDomain& domain) {
  const bool by_application = hr_reg_read(domain, PI_APP_ESCAPE);
  const bool by_reference = hr_reg_read(domain, PI_REF_ESCAPE);
  if ((by_application || by_reference) && (!by_application || tuple.application == UINT16_MAX) &&
      (!by_reference || tuple.reference == UINT32_MAX))
    return;

  const auto agrees = [&](PiTag tag, u32 expected, u32 actual, u32 mask) {
    if (((expected ^ actual) & mask) == 0) return true;
    report(block, tag, expected, actual);
    return false;
  };
  const u32 guard_mask = bytes_selected_by(check_mask_ >> 6);
  if (guard_mask != 0 && !agrees(PiTag::Guard, guard_of(block, domain), tuple.guard, guard_mask))
    return;
  if (agrees(PiTag::Reference, reference_tag(block, domain), tuple.reference,
             bytes_selected_by(check_mask_)))
    agrees(PiTag::Application, hr_reg_read(domain, PI_APP_TAG), tuple.application,
           bytes_selected_by(check_mask_ >> 4 & 3) & hr_reg_read(domain, PI_APP_MASK));
}

// The first error stands until the driver has read it.
void Integrity::report(u32 block, PiTag tag, u32 expected, u32 actual) {
  counters_.count(Counter::PiErrors);
  const std::atomic_ref state(table_.error_state);
  if (auto none = PiErrorState::None; !state.compare_exchange_strong(none, PiErrorState::Writing))
    return;
  hr_reg_write(table_.error, PI_ERROR_TAG, tag);
  hr_reg_write(table_.error, PI_ERROR_KEY, key_);
  hr_reg_write(table_.error, PI_ERROR_EXPECTED, expected);
  hr_reg_write(table_.error, PI_ERROR_ACTUAL, actual);
  hr_reg_write(table_.error, PI_ERROR_OFFSET, u64{block} * (block_size_ + kTupleSize));
  state.store(PiErrorState::Recorded, std::memory_order_release);
}

}  // namespace hnsx::engine
