// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a QP tells of its trouble: in the device's log, in traces and in its context.
#include "engine/datapath/qp.hpp"
#include "hw/reason_text.hpp"

namespace hnsx::engine {

using namespace hw;

[[gnu::cold, gnu::noinline]] void QueuePair::log_trouble_locked(const Path& path,
                                                                const Header& header,
                                                                hnsx_arrival* arrival) {
  lock_.assert_held();
  if (endpoint_.trouble.has_failed) log_failure_locked();
  const Trouble trouble = std::exchange(endpoint_.trouble, {});
  if (trouble.was_dropped) {
    if (arrival) mark_dropped(*arrival, trouble.counter);
    HNSX_TRACE(drop, endpoint_.counters().device(), endpoint_.qpn, path.source.data(),
               name_of(trouble.counter), 1);
  }
  // A QP that has failed is in the log already.
  if (trouble.recurring == Reason::None || endpoint_.state() == QpState::Error) return;

  const bool is_rnr =
      is_reliable(endpoint_.service) && (trouble.recurring == Reason::NoReceivePosted ||
                                         trouble.recurring == Reason::PeerHasNoReceive);
  const u32 remote_qpn = is_rnr ? endpoint_.settings.dest_qpn : header.source_qpn;
  device_.failures.add_recurring({trouble.recurring, endpoint_.qpn, remote_qpn, path.source,
                                  netns_in_use(), is_rnr ? header.psn : 0});
}

[[gnu::cold, gnu::noinline]] void QueuePair::log_failure_locked() {
  lock_.assert_held();
  endpoint_.trouble.has_failed = false;
  const bool connected = is_connected(endpoint_.service);
  const Gid peer = connected ? egress_.path.destination : Gid{};
  HNSX_TRACE(qp_failure, endpoint_.counters().device(), endpoint_.qpn, peer.data(),
             name_of(endpoint_.last_error()));
  device_.failures.add_failure({endpoint_.last_error(), endpoint_.qpn,
                                connected ? endpoint_.settings.dest_qpn : 0, peer, netns_in_use()});
}

// A kernel QP is confined to none, and works in that of its address.
u64 QueuePair::netns_in_use() const {
  const OwnAddress* const address = netns == 0 && has_peer_ ? device_.gids.at(gid_index_) : nullptr;
  return address ? address->location().netns : netns;
}

void QueuePair::report_status_locked(Qpc& qpc) const {
  lock_.assert_held();
  hr_reg_write(qpc, QPCEX_LAST_ERROR, endpoint_.last_error());
  if (is_reliable(endpoint_.service)) requester_.report(qpc);
}

Counters& QueuePair::count_in(Counters& set) {
  const os::SpinGuard guard(lock_);
  Counters& before = endpoint_.counters();
  endpoint_.count_in(set);
  return before;
}

}  // namespace hnsx::engine
