// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One kind of HEM. Its tables and chunks exist only while an object below them does, unless kept.
#pragma once

#include <optional>

#include "driver/fw/hem_shape.hpp"
#include "driver/fw/mailbox.hpp"
#include "os/xarray.hpp"

namespace hnsx::driver {

// How the device learns of a kind's tables and chunks: the level 0 operations, if there are any.
struct HemProtocol {
  std::optional<hw::MailboxOp> announce;
  std::optional<hw::MailboxOp> withdraw;
  bool roots_only = false;  // lower levels are not announced, and the tag is the root slot
};

class Hem : os::NonMovable {
 public:
  struct Place {
    u32 object;
    u64 dma;
  };
  using Entry = Lease<Hem, Place>;

  // `shape` need not be set before the first acquire().
  Hem(Bus& bus, Mailbox& mailbox, const HemShape& shape, HemProtocol protocol)
      : bus_(bus), mailbox_(mailbox), shape_(shape), protocol_(protocol) {}

  // The device must have forgotten the nodes that were kept.
  ~Hem();

  // Before the first acquire(): no table or chunk is taken back from the device.
  void keep_nodes() { keeps_nodes_ = true; }

  Result<Entry> acquire(u32 object);

 private:
  friend Entry;

  struct Node {
    DmaBlock memory;
    u32 users;  // objects, at any depth below
  };

  void release(const Place& place);

  // These need the lock.
  Node* find(u32 object, u32 level) const;
  Errno create(u32 object, u32 level);
  void destroy(u32 object, u32 level);
  void link(u32 object, u32 level, u64 address);
  Errno announce(u32 object, u32 level, u64 address);
  void drop(u32 object, u32 levels);

  Bus& bus_;
  Mailbox& mailbox_;
  const HemShape& shape_;
  const HemProtocol protocol_;
  bool keeps_nodes_ = false;
  os::Mutex<Hem> lock_{"hnsx HEM"};  // guards the nodes, and what the device knows of them
  std::array<os::XArray<Node>, HemShape::kMaxHops + 1> levels_;
};

}  // namespace hnsx::driver
