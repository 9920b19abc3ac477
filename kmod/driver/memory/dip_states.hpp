// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The congestion states of the algorithm DIP, which has one for all the QPs to a peer.
#pragma once

#include "driver/memory/hem.hpp"
#include "driver/memory/numbers.hpp"
#include "util/list.hpp"

namespace hnsx::driver {

class DipStates : os::NonMovable {
 public:
  // SCCC entries go by QP number, so a state keeps one of those from any QP.
  struct State : util::Link<> {
    Gid peer;
    u32 users;
    NumberPool::Number number;
    Hem::Entry entry;
  };
  using Share = Lease<DipStates, State*>;

  DipStates(NumberPool& qpns, Hem& scccs) : qpns_(qpns), scccs_(scccs) {}

  Result<Share> join(const Gid& peer);

 private:
  friend Share;

  void release(State* state);

  NumberPool& qpns_;
  Hem& scccs_;
  os::Mutex<DipStates> lock_{"hnsx DIP"};  // guards the list, and each state's users
  util::List<State> states_;
};

}  // namespace hnsx::driver
