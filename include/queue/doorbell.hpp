// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Doorbell words, ready for one 64-bit store, and the records that stand in for them.
#pragma once

#include "hw/doorbell.hpp"
#include "hw/ownership.hpp"

namespace hnsx::queue {

namespace detail {

constexpr hw::Doorbell doorbell_for(u32 queue, hw::DoorbellCommand command) {
  hw::Doorbell doorbell{};
  hr_reg_write(doorbell, hw::DB_TAG, queue);
  hr_reg_write(doorbell, hw::DB_CMD, command);
  return doorbell;
}

constexpr hw::Doorbell producer_doorbell(u32 queue, hw::DoorbellCommand command, u32 index) {
  hw::Doorbell doorbell = doorbell_for(queue, command);
  hr_reg_write(doorbell, hw::DB_PI, index);
  return doorbell;
}

constexpr hw::Doorbell consumer_doorbell(u32 cqn, hw::DoorbellCommand command, u32 index, u32 depth,
                                         u32 sequence) {
  hw::Doorbell doorbell = doorbell_for(cqn, command);
  hr_reg_write(doorbell, hw::DB_CQ_CI, index & (2 * depth - 1));
  hr_reg_write(doorbell, hw::DB_CQ_CMD_SN, sequence & hw::DB_CQ_CMD_SN.max);
  return doorbell;
}

}  // namespace detail

// A CQ's arm sequence starts here, and goes up by one for each event that is collected.
inline constexpr u32 kFirstArmSequence = 1;

constexpr u64 sq_doorbell(u32 qpn, u32 producer_index, u32 service_level) {
  hw::Doorbell doorbell = detail::producer_doorbell(qpn, hw::DoorbellCommand::Sq, producer_index);
  hr_reg_write(doorbell, hw::DB_SL, service_level);
  return std::bit_cast<u64>(doorbell);
}

constexpr u64 rq_doorbell(u32 qpn, u32 producer_index) {
  return std::bit_cast<u64>(
      detail::producer_doorbell(qpn, hw::DoorbellCommand::Rq, producer_index));
}

constexpr u64 srq_doorbell(u32 srqn, u32 producer_index) {
  return std::bit_cast<u64>(
      detail::producer_doorbell(srqn, hw::DoorbellCommand::Srq, producer_index));
}

constexpr u64 cq_consume_doorbell(u32 cqn, u32 consumer_index, u32 depth) {
  return std::bit_cast<u64>(detail::consumer_doorbell(cqn, hw::DoorbellCommand::CqConsume,
                                                      consumer_index, depth, kFirstArmSequence));
}

constexpr u64 cq_arm_doorbell(u32 cqn, u32 consumer_index, u32 depth, u32 sequence,
                              bool solicited_only) {
  hw::Doorbell doorbell =
      detail::consumer_doorbell(cqn, hw::DoorbellCommand::CqArm, consumer_index, depth, sequence);
  hr_reg_write(doorbell, hw::DB_CQ_NOTIFY, solicited_only);
  return std::bit_cast<u64>(doorbell);
}

// The WQEs are written before the device can see their index.
inline void record_produced(u32& record, u32 producer_index) {
  hw::publish_barrier();
  __atomic_store_n(&record, producer_index, __ATOMIC_RELAXED);
}

// The CQEs are read, or moved by compaction, before the device may overwrite them.
inline void record_consumed(u32& record, u32 consumer_index) {
  hw::consume_barrier();
  hw::publish_barrier();
  __atomic_store_n(&record, consumer_index, __ATOMIC_RELAXED);
}

}  // namespace hnsx::queue
