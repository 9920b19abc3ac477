// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A running device: the channels to it, and what its objects are made from.
#pragma once

#include "driver/api.h"
#include "driver/common/counters.hpp"
#include "driver/fw/congestion_tuning.hpp"
#include "driver/fw/scratch.hpp"
#include "driver/memory/dip_states.hpp"
#include "driver/memory/keys.hpp"
#include "driver/objects/events.hpp"
#include "driver/objects/qp_filter.hpp"
#include "driver/objects/statistics.hpp"

struct hnsx_device {};

namespace hnsx::driver {

struct Hip08;

// A request, and the most that is allowed.
struct Limit {
  const char* what;
  u64 asked;
  u64 most;
};

class Device : public hnsx_device, os::NonMovable {
  using Op = hw::MailboxOp;

  Caps caps_{};
  bool configured_ = false;

 public:
  Device(hnsx_bus& back_end, ib_device* verbs_device, Notify notify, QpFilter::Factory for_gsi);
  ~Device();

  Errno start();
  // See hnsx_bus_halt.
  void halt();

  const Caps& caps() const { return caps_; }
  Errno check(std::initializer_list<Limit> limits) const;

  // Checks a path, and gives it the service level that the port will use. Any context.
  Errno resolve(hnsx_path& path);
  // The path from the same source back to that source. Any context, while its GID stays.
  hnsx_path path_to_self(hnsx_path path) const;
  Errno set_mac(const Mac& mac);
  Errno set_home(u64 netns);
  Errno set_gid(u32 index, const hnsx_gid_entry& entry);
  Result<u64> read_clock();
  bool has_gsi_filter();
  void set_gsi_filter(QpFilter* filter);

  Result<u32> read_context(hnsx_context_kind kind, u32 number, void* context);

  ib_device* const ibdev;
  const QpFilter::Factory make_gsi_filter;
  Bus bus;
  DriverCounters counters;
  CommandQueue commands{bus, counters};
  Mailbox mailbox{bus, commands, counters};
  DmaPool pool{bus, hnsx_system_page_size()};
  Events events;
  CongestionTuning tuning{commands};
  Statistics statistics{caps_, commands, mailbox, counters};

  NumberPool pdns{caps_.pds};
  NumberPool xrcdns{caps_.xrcds};
  KeyPool keys{caps_.mpts};
  NumberPool cqns{caps_.cqs, hw::kCqBanks};
  NumberPool srqns{caps_.srqs};
  NumberPool qpns{caps_.qps, hw::kQpBanks};
  CqBanks cq_banks;
  os::Mutex<Cq> resize_lock{"hnsx resize"};    // guards the buffers of users' CQs and SRQs
  os::Mutex<Mr> regions_lock{"hnsx regions"};  // keeps those in events.regions, and their settings

  Hem mpts{bus, mailbox, caps_.mpt, {Op::WriteMptBt0, Op::DestroyMptBt0}};
  Hem cqcs{bus, mailbox, caps_.cqc, {Op::WriteCqcBt0, Op::DestroyCqcBt0}};
  Hem srqcs{bus, mailbox, caps_.srqc, {Op::WriteSrqcBt0, Op::DestroySrqcBt0}};
  Hem qpcs{bus, mailbox, caps_.qpc, {Op::WriteQpcBt0, Op::DestroyQpcBt0}};
  Hem scccs{bus, mailbox, caps_.sccc, {.announce = Op::WriteScccBt0, .roots_only = true}};
  Hem irrls{bus, mailbox, caps_.irrl, {}};
  Hem trrls{bus, mailbox, caps_.trrl, {}};
  DipStates dip_states{qpns, scccs};

  os::Box<Hip08> hip08;  // null on hip09

 private:
  struct OwnAddress {
    Gid gid;
    Mac mac;
  };

  std::array<OwnAddress, 256> own_addresses_{};  // by hnsx_path::sgid_index
  Scratch scratch_{bus, commands, mailbox};
  os::Mutex<Device> gsi_lock_{"hnsx QP1"};  // guards gsi_filter_, and keeps it alive
  QpFilter* gsi_filter_ = nullptr;
};

}  // namespace hnsx::driver
