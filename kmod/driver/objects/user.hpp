// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One process's use of the device: a verbs user context.
#pragma once

#include "driver/dca/pool.hpp"
#include "driver/objects/device.hpp"

struct hnsx_user {};

namespace hnsx::driver {

class User;

// What a process passes with the creation of an object, and what it gets back.
template <class Request, class Response>
struct FromUser {
  User& user;
  const Request& request;
  Response& response;
};

class User : public hnsx_user, os::NonMovable {
 public:
  // A send queue's doorbell slot. The binding ends before the page is let go.
  struct Slot {
    SharedPages::Hold page;
    Lease<User> binding;
  };

  explicit User(Device& device) : device_(device) {}
  ~User();

  Errno open(const hnsx_ib_alloc_ucontext& request, hnsx_ib_alloc_ucontext_resp& response);

  Device& device() const { return device_; }
  // Null unless the user asked for one.
  DcaPool* dca() const { return dca_.get(); }
  bool uses(hnsx_context_config option) const { return (config_ & option) != 0; }
  u32 cq_bank() const { return *cq_bank_; }
  SharedPages& records() { return records_; }
  u64 doorbell_page() const { return slots_ ? 0 : device_.bus.raw().doorbell_page; }

  // Leaves `slot` empty for a user who rings the register.
  Errno bind_slot(Slot& slot, const hnsx_ib_create_qp& request, u32 qpn);
  void wake() { back_end().slots_wake(slots_); }

 private:
  friend Lease<User>;

  const hnsx_bus_ops& back_end() const { return *device_.bus.raw().ops; }
  Errno open_slots();
  Errno open_dca_pool();
  void release(u32 slot) { back_end().slot_unbind(slots_, slot); }

  Device& device_;
  const CqBanks::Bank cq_bank_ = device_.cq_banks.join(
      device_.caps().has(hw::Capability::LimitedBanks) ? hw::kLimitedCqBanks : hw::kAllCqBanks);
  SharedPages records_{device_.ibdev, Use::Read};
  SharedPages slot_pages_{device_.ibdev, Use::Write};
  SharedPages::Hold slot_root_;
  hnsx_slot_set* slots_ = nullptr;
  os::Box<DcaPool> dca_;
  u32 config_ = 0;
};

}  // namespace hnsx::driver
