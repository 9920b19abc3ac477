// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The objects that mailbox commands make, change and destroy. A context is kept where silicon keeps
// it, in its HEM chunk, and decoded into an object for the data path.
#pragma once

#include "engine/control/counter_sets.hpp"
#include "engine/control/hem_table.hpp"
#include "engine/datapath/qp.hpp"
#include "hw/mailbox.hpp"

namespace hnsx::engine {

// Under the command lock, but for the lookups that doorbells make as RCU readers. Bottom
// halves are turned off only around each call into an object.
class Contexts : os::NonMovable {
 public:
  explicit Contexts(DeviceState& device);

  bool reshape(const hw::TableShapes& shapes);
  // With its clock sped up, a device takes longer ACK timeouts for the same time.
  void set_fast_clock(bool fast) { fast_clock_ = fast; }
  bool execute(const hw::MailboxPost& post);
  // Destroys every object, and forgets the driver's memory.
  void clear();

  u32 ceq_count() const { return ceq_count_; }
  // The CEQs, and then the AEQ. Null past those.
  EventQueue* event_queue(u32 eqn) { return eqn <= ceq_count_ ? &event_queues_[eqn] : nullptr; }
  EventQueue& aeq() { return event_queues_[ceq_count_]; }
  CompletionQueue* cq(u32 cqn) const { return cqs_.load(cqn); }
  SharedReceiveQueue* srq(u32 srqn) const { return srqs_.load(srqn); }
  Region* region(u32 key) const { return regions_.load(hw::mpt_index_of(key)); }

 private:
  bool announce(hw::MailboxOp op, u32 object, u64 address);

  bool create_cq(u32 cqn, const hw::Cqc& cqc);
  bool create_srq(u32 srqn, const hw::Srqc& srqc);
  bool modify_srq(u32 srqn, const hw::Change<hw::Srqc>& change);

  void moderate(CompletionQueue& queue, const hw::Cqc& cqc) const;
  bool destroy_cq(u32 cqn);
  bool modify_cq(u32 cqn, const hw::Change<hw::Cqc>& change);
  bool modify_qp(u32 qpn, const u8* mailbox);
  void apply_change(QueuePair& qp, const hw::Qpc& qpc);
  bool query_qp(u32 qpn, u8* mailbox);
  u32 eqe_size(u32 compact) const {
    return device_.traits.wide_entries ? hw::kWideEqeSize : compact;
  }
  QueuePair* create_qp(u32 qpn, const hw::Qpc& qpc);
  void destroy_qp(QueuePair& qp);
  static void move_counting(QueuePair& qp, Counters& to);
  static void count_users(const QueuePair& qp, int change);

  DeviceState& device_;
  CommandContext& command_;
  const u32 ceq_count_;
  std::array<EventQueue, kMaxCeqs + 1> event_queues_;
  bool fast_clock_ = false;
  hw::Change<hw::Qpc> change_;  // too large for the stack
  HemTable qpcs_{device_.traits.qpc_size, kLogQps};
  HemTable cqcs_{sizeof(hw::Cqc), kLogCqs};
  HemTable srqcs_{sizeof(hw::Srqc), device_.traits.log_srqs};
  HemTable mpts_{sizeof(hw::Mpt), kLogRegions};
  os::XArray<CompletionQueue> cqs_;
  os::XArray<SharedReceiveQueue> srqs_;
  ObjectTable<Region> regions_;
  CounterSets counter_sets_{device_};
};

}  // namespace hnsx::engine
