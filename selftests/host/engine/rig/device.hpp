// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The least driver that brings an engine up, through engine.h alone.
#pragma once

#include <span>

#include "engine/engine.h"
#include "hw/command.hpp"
#include "hw/counters.hpp"
#include "hw/eq.hpp"
#include "hw/extensions.hpp"
#include "hw/failure_log.hpp"
#include "hw/mailbox.hpp"
#include "hw/paging.hpp"
#include "rig/pages.hpp"
#include "sim/network.hpp"

namespace hnsx::test {

constexpr Gid ipv4(u8 host) { return {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 192, 0, 2, host}; }
constexpr Gid ipv6(u8 host) { return {0x20, 1, 0x0d, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, host}; }

struct AsyncEvent {
  hw::Event type;
  u32 queue;
  bool operator==(const AsyncEvent&) const = default;
};

struct Fault {
  u32 qpn;
  u32 token;
  bool writes;
  hw::PageFault page;
};

// A hip09 with all the extensions. Null if memory is short.
hnsx_engine* create_engine(hnsx_port& port, const bool& local_copy);

class Device : os::NonMovable {
 public:
  static constexpr u32 kEqDepth = 4;

  Device(sim::Network& network, const Gid& address, bool local_copy = false);
  ~Device();

  hnsx_engine* engine() const { return engine_; }
  hnsx_port& port() { return port_; }
  const Gid& address() const { return port_.address; }

  // The answer replaces the bodies.
  hw::CommandStatus command(hw::Command opcode, std::span<hw::CommandBody> bodies);
  bool mailbox(hw::MailboxOp op, u32 tag, const void* in = nullptr, void* out = nullptr);
  // On that netdev, or as a card has it. The zero GID empties the entry.
  void set_address(u8 index, const Gid& gid, const hnsx_location& netdev = {});
  void set_home(u64 netns);
  u64 counter(hw::Counter counter, u32 set = hw::kAllCounterSets);
  std::vector<hw::FailureEntry> failures(hw::FailureList list = hw::FailureList::FailedQps);
  void ring(u64 doorbell);
  void answer(const Fault& fault, hw::PageAnswer answer);
  void mask_interrupts(bool masked);

  template <class Context>
  Context query(hw::MailboxOp op, u32 tag) {
    Context context{};
    sim::require(mailbox(op, tag, nullptr, &context), "a live object can be queried");
    return context;
  }

  // A number that no object has had, with its chunk of the table that `bt0` writes announced.
  u32 new_object(hw::MailboxOp bt0);

  // What the interrupt handlers have collected.
  std::vector<AsyncEvent> events;
  std::vector<u32> completion_events;
  std::vector<Fault> faults;

 private:
  static constexpr u32 kCommandDepth = 8;

  struct EventRing {
    Pages entries{kEqDepth * hw::kWideEqeSize};
    u32 consumer = 0;
  };

  template <class... Body>
  void configure(hw::Command opcode, const Body&... parts);
  void shape_tables();
  void open(EventRing& ring, hw::MailboxOp create, u32 vector, void (*handler)(void*));
  template <class Entry, unsigned Owner, class Collect>
  void drain(EventRing& ring, hw::Bit<Entry, Owner> owner, hw::EqDoorbellCommand done,
             Collect collect);
  void drain_aeq();
  void drain_ceq();

  hnsx_port port_;
  const bool local_copy_;
  hnsx_engine* const engine_;
  std::array<hw::CommandDescriptor, kCommandDepth> commands_{};
  u32 producer_ = 0;
  EventRing aeq_;
  EventRing ceq_;
  std::map<std::array<u32, 3>, Page> hem_;  // by table, level and index
  u32 next_number_ = 0x10;
};

}  // namespace hnsx::test
