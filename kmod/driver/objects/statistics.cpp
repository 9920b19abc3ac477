// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/objects/statistics.hpp"

#include "driver/common/try.hpp"

namespace hnsx::driver {
namespace {

// A copy within the device has both left the port and come to it.
u64 traffic_in(const hw::CounterValues& values, hnsx_traffic kind) {
  using enum hw::Counter;
  const auto sum = [&values](auto... counters) { return (values.of(counters) + ...); };
  // The counters are not read at one instant, so a part may be ahead of its whole.
  const auto less = [](u64 whole, u64 part) { return whole - std::min(whole, part); };
  // clang-format off
  switch (kind) {
    case HNSX_TX_PACKETS:   return sum(TxPackets, LocalCopies);
    case HNSX_RX_PACKETS:   return sum(RxPackets, LocalCopies);
    case HNSX_TX_BYTES:     return sum(TxBytes, LocalBytes);
    case HNSX_RX_BYTES:     return sum(RxBytes, LocalBytes);
    case HNSX_TX_MULTICAST: return sum(TxMulticast);
    case HNSX_RX_MULTICAST: return sum(RxMulticast);
    case HNSX_TX_UNICAST:   return less(sum(TxPackets, LocalCopies), sum(TxMulticast));
    case HNSX_RX_UNICAST:   return less(sum(RxPackets, LocalCopies), sum(RxMulticast));
    case HNSX_TX_DISCARDS:  return sum(TxErrors);
    case HNSX_RX_ERRORS:    return sum(RxMalformed, RxIcrcErrors);
    case HNSX_RX_DISCARDS:  break;
  }
  // clang-format on
  return sum(RxNoMemory, RxNoAddress, RxNoQp, RxNotReady, RxWrongPeer, RxWrongQkey,
             RxWrongNamespace, RxNoBuffer, RxTooLong, RxRefused, RxNoPage);
}

}  // namespace

const char* Statistics::name(u32 index) const {
  if (index >= caps_.counters()) return kCounterNames[index - caps_.counters()];
  return has_sets() ? hw::kCounterNames[index].name : hw::kPortCounterNames[index];
}

bool Statistics::is_of_qps(u32 index) const {
  return has_sets() && index < caps_.counters() && hw::kCounterNames[index].of_qps;
}

Errno Statistics::read(u32 set, u64* values) {
  for (u32 index = 0; index < kCounterNames.size(); index++)
    values[caps_.counters() + index] = set == 0 ? own_.read(static_cast<Counter>(index)) : 0;

  if (has_sets()) {
    hw::CounterValues of_set;
    RETURN_IF_FAILED(read_set(set, of_set));
    for (const hw::CounterName& each : hw::kCounterNames) *values++ = of_set.of(each.counter);
  } else if (caps_.counters() != 0) {
    hw::PortCounters of_card;
    RETURN_IF_FAILED(read_card(of_card));
    std::copy_n(of_card.begin(), caps_.counters(), values);
  }
  return Errno::Ok;
}

Result<u64> Statistics::read_traffic(hnsx_traffic kind) {
  if (has_sets()) {
    hw::CounterValues of_all;
    RETURN_IF_FAILED(read_set(hw::kAllCounterSets, of_all));
    return traffic_in(of_all, kind);
  }
  constexpr u32 kOnCard[] = {hw::kTxPacketsCounter, hw::kRxPacketsCounter, hw::kTxErrorsCounter,
                             hw::kRxErrorsCounter};
  if (caps_.counters() == 0 || kind >= std::size(kOnCard)) return Errno::NotSupported;
  hw::PortCounters of_card;
  RETURN_IF_FAILED(read_card(of_card));
  return of_card[kOnCard[kind]];
}

Errno Statistics::read_set(u32 set, hw::CounterValues& values) {
  return mailbox_.query({hw::MailboxOp::QueryCounterSet, set}, &values, sizeof(values));
}

Errno Statistics::read_card(hw::PortCounters& values) {
  hw::PortCounterBodies bodies{};
  RETURN_IF_FAILED(commands_.read_all(hw::Command::QueryCounters, bodies));
  values = std::bit_cast<hw::PortCounters>(bodies);
  return Errno::Ok;
}

Result<u32> Statistics::create_set() {
  NumberPool::Number number;
  ASSIGN_OR_RETURN(number, sets_.lease());
  const u32 set = *number;
  RETURN_IF_FAILED(mailbox_.announce({hw::MailboxOp::CreateCounterSet, set}, 0));
  number.abandon();
  return set;
}

void Statistics::destroy_set(u32 set) {
  mailbox_.withdraw({hw::MailboxOp::DestroyCounterSet, set});
  sets_.release(set);
}

}  // namespace hnsx::driver
