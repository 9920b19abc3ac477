// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/memory/integrity_map.hpp"

#include <atomic>

#include "driver/common/try.hpp"
#include "driver/fw/caps.hpp"
#include "hw/wqe.hpp"

namespace hnsx::driver {
namespace {

static_assert(HNSX_PI_BAD_GUARD == static_cast<int>(hw::PiTag::Guard) &&
              HNSX_PI_BAD_REFTAG == static_cast<int>(hw::PiTag::Reference) &&
              HNSX_PI_BAD_APPTAG == static_cast<int>(hw::PiTag::Application));

constexpr u32 kSmallBlock = 512;
constexpr u32 kLargeBlock = 4096;

hw::PiDomain encode(const hnsx_pi_domain& from) {
  hw::PiDomain domain{};
  if (!from.has_tuples) return domain;
  hr_reg_enable(domain, hw::PI_HAS_TUPLES);
  hr_reg_write(domain, hw::PI_IP_GUARD, from.ip_guard);
  hr_reg_write(domain, hw::PI_REF_REMAP, from.ref_remap);
  hr_reg_write(domain, hw::PI_APP_ESCAPE, from.app_escape);
  hr_reg_write(domain, hw::PI_REF_ESCAPE, from.ref_escape);
  hr_reg_write(domain, hw::PI_GUARD_SEED, from.guard_seed);
  hr_reg_write(domain, hw::PI_APP_TAG, from.app_tag);
  hr_reg_write(domain, hw::PI_APP_MASK, from.app_mask);
  hr_reg_write(domain, hw::PI_REF_TAG, from.ref_tag);
  return domain;
}

}  // namespace

Errno IntegrityMap::create(DmaPool& pool, u32 data_extents, u32 tuple_extents) {
  RETURN_IF_FAILED(data_.create(pool, data_extents));
  RETURN_IF_FAILED(tuples_.create(pool, tuple_extents));
  ASSIGN_OR_RETURN(table_, pool.allocate(sizeof(hw::PiTable)));
  return Errno::Ok;
}

Errno IntegrityMap::List::create(DmaPool& pool, u32 most) {
  if (most > kMaxPiExtents) return Errno::Invalid;
  capacity = most;
  ASSIGN_OR_RETURN(extents, pool.allocate(std::max(most, 1U) * sizeof(hw::PiExtent)));
  return Errno::Ok;
}

void IntegrityMap::List::describe(hw::PiList& list) const {
  hr_reg_write(list, hw::PI_LIST_ADDR, extents->dma);
  hr_reg_write(list, hw::PI_LIST_EXTENTS, count);
}

void IntegrityMap::clear() { data_.count = data_.bytes = tuples_.count = tuples_.bytes = 0; }

Errno IntegrityMap::add(hnsx_pi_list which, u64 dma, u32 length) {
  List& list = which == HNSX_PI_DATA ? data_ : tuples_;
  if (list.count == list.capacity || length > hw::kMaxMessageSize - list.bytes)
    return Errno::Invalid;
  hw::PiExtent& extent = list.extents->as<hw::PiExtent>()[list.count++];
  hr_reg_write(extent, hw::PI_EXTENT_ADDR, dma);
  hr_reg_write(extent, hw::PI_EXTENT_START, list.bytes);
  hr_reg_write(extent, hw::PI_EXTENT_END, list.bytes += length);
  return Errno::Ok;
}

std::optional<u32> IntegrityMap::apply(const hnsx_signature& signature) const {
  const auto& [memory, wire, check_mask] = signature;
  u32 block_size = kLargeBlock;
  if (memory.has_tuples || wire.has_tuples) {
    block_size = (wire.has_tuples ? wire : memory).block_size;
    if ((block_size != kSmallBlock && block_size != kLargeBlock) || data_.bytes % block_size != 0)
      return std::nullopt;
  }
  const u32 tuple_bytes = data_.bytes / block_size * hw::kTupleSize;
  if (memory.has_tuples && (memory.block_size != block_size || tuples_.bytes < tuple_bytes))
    return std::nullopt;

  data_.describe(table().data);
  tuples_.describe(table().tuples);
  hr_reg_write(table().settings, hw::PI_BLOCK_SHIFT, log2_ceil(block_size));
  hr_reg_write(table().settings, hw::PI_CHECK_MASK, check_mask);
  table().memory = encode(memory);
  table().wire = encode(wire);
  return data_.bytes + (wire.has_tuples ? tuple_bytes : 0);
}

std::optional<hnsx_pi_error> IntegrityMap::take_error() {
  const std::atomic_ref state(table().error_state);
  if (state.load(std::memory_order_acquire) != hw::PiErrorState::Recorded) return std::nullopt;
  const hw::PiError error = table().error;
  state.store(hw::PiErrorState::None, std::memory_order_release);
  return hnsx_pi_error{.offset = hr_reg_read(error, hw::PI_ERROR_OFFSET),
                       .type = static_cast<u32>(hr_reg_read(error, hw::PI_ERROR_TAG)),
                       .key = hr_reg_read(error, hw::PI_ERROR_KEY),
                       .expected = hr_reg_read(error, hw::PI_ERROR_EXPECTED),
                       .actual = hr_reg_read(error, hw::PI_ERROR_ACTUAL)};
}

}  // namespace hnsx::driver
