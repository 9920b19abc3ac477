// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A device, with a user's objects and a neighbour's, for the packet and WQE fuzzers. Every byte
// that the user's keys do not cover is poisoned, so ASan sees even a read of one.
#pragma once

#include "input.hpp"
#include "rig/paged_mr.hpp"
#include "rig/peer.hpp"
#include "rig/srq.hpp"

namespace hnsx::fuzz {

class Scene : os::NonMovable {
 public:
  static constexpr u32 kRegionSize = 5000;  // in two pages, with room on either side
  static constexpr u32 kMtu = 256;

  explicit Scene(Input& input);
  ~Scene();

  // Where a QP's receives come from.
  enum class Receives : u8 { Own, Shared, Xrc, None };
  test::Tweak<test::QpChange> qp_of(hw::Service service, Receives receives);

  // These are mostly valid, and otherwise near something that is.
  u32 any_key();
  u32 any_length();
  test::UserSge any_sge(u32 length);
  u32 any_srqn();
  void post_receive(test::Qp& qp, Receives receives);
  void post_request(test::Qp& qp, hw::Service service, const Gid& address, u32 qpn);

  // Binds a window to the middle of a region whose own key no choice gives.
  void open_a_window(test::Qp& qp);

  // Takes a region or the XRC SRQ away, or makes memory short, or plentiful again.
  void disturb();
  // As the driver: answers the faults so far, mostly well, and may take a page away.
  void page();

  sim::Network network;
  test::Device device;
  test::Peer peer;

 private:
  hw::SendWqe any_bind(const test::UserSge& memory);
  void address_datagram(hw::SendWqe& wqe, const Gid& address, u32 qpn);
  void expect_neighbour_unharmed();

  Input& input_;
  test::Mr open_, other_, read_only_, hidden_, foreign_, physical_, fast_, window_1_, window_2_;
  test::PagedMr paged_;
  test::Cq xrc_cq_;
  test::Srq shared_, foreign_xrc_;
  std::optional<test::Srq> xrc_;
  const u32 xrc_srqn_ = xrc_->srqn;
  u32 shared_receives_ = 0;
  test::Qp neighbour_;
};

}  // namespace hnsx::fuzz
