// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/transport/replies.hpp"

#include "engine/transport/psn.hpp"

namespace hnsx::engine {

bool Replies::add_read(const Header& request, u64 first, u64 end, u32 msn, u32 pd) {
  Reply* const reply = add(request, first, msn);
  if (reply == nullptr) return false;
  reply->ranges = {Range{{request.address, request.dma_length, request.rkey}, 0, 0}};
  reply->pd = pd;
  history_->entries[reply->slot].read = {static_cast<u32>(end - first), pd};
  return true;
}

Replies::Reply* Replies::add(const Header& request, u64 first, u32 msn) {
  if (!make_history_for(request.operation)) return nullptr;
  Reply* const reply = os::construct_in<Reply>(hnsx_block_take()).release();
  if (reply == nullptr) return nullptr;
  reply->first = first;
  reply->msn = msn;
  reply->request = request.operation;
  // A requester that can see marks says so by making its request ECN-capable.
  reply->ecn = request.ecn == Ecn::NotCapable ? Ecn::NotCapable : Ecn::Capable;
  reply->slot = std::exchange(next_slot_, (next_slot_ + 1) % kMaxReads);
  reply->owed = true;
  reply->pending = {true, false};
  history_->entries[reply->slot] = {static_cast<u32>(first) & kPsnMask, request.operation, {}};

  // The requester has shown that it no longer waits for the reply whose entry this was.
  if (pending() && oldest_->slot == reply->slot) drop_oldest();
  Reply** end = &oldest_;
  while (*end) end = &(*end)->newer;
  return *end = reply;
}

bool Replies::make_history_for(Operation request) {
  if (is_wide(request) && !is_history_wide_) {
    os::Box<WideHistory> wide = os::make_atomic<WideHistory>();
    if (!wide) return false;
    if (history_) wide->entries = history_->entries;
    history_ = std::move(wide);
    is_history_wide_ = true;
  }
  if (!history_) history_ = os::make_atomic<History>();
  return history_ != nullptr;
}

void Replies::keep_original(Reply& reply, u32 width, const AtomicValue& original) {
  Entry& entry = history_->entries[reply.slot];
  reply.original = original;
  if (is_wide(reply.request)) {
    entry.width = reply.width = width;
    wide_original(reply.slot) = original;
  } else {
    entry.original = std::bit_cast<std::array<u32, 2>>(original[0]);
  }
}

// Newest first, since an old entry may have the same PSN from an earlier lap.
std::optional<u32> Replies::find_slot(Operation request, u64 first, u64 end) const {
  if (!history_) return {};
  for (u32 age = 1; age <= kMaxReads; age++) {
    const u32 slot = (next_slot_ + kMaxReads - age) % kMaxReads;
    const Entry& entry = history_->entries[slot];
    const u32 start = (first - entry.psn) & kPsnMask;
    if (entry.request == request && start + (end - first) <= entry.packets()) return slot;
  }
  return {};
}

// The reply of that entry: the one that is pending, or else a new one, with no range to send yet.
Replies::Reply* Replies::recall(u32 slot, u64 first, u32 msn) {
  const auto rank = [this](u32 of) { return (of + kMaxReads - next_slot_) % kMaxReads; };
  Reply** place = &oldest_;
  while (*place && rank((*place)->slot) < rank(slot)) place = &(*place)->newer;
  if (*place && (*place)->slot == slot) return *place;

  Reply* const reply = os::construct_in<Reply>(hnsx_block_take()).release();
  if (reply == nullptr) return nullptr;
  const Entry& entry = history_->entries[slot];
  reply->first = first;
  reply->msn = msn;
  reply->request = entry.request;
  reply->slot = slot;
  if (entry.request == Operation::Read) {
    reply->pd = entry.read.pd;
  } else if (is_wide(entry.request)) {
    reply->width = entry.width;
    reply->original = wide_original(slot);
  } else {
    reply->original = {std::bit_cast<u64>(entry.original)};
  }
  reply->newer = *place;
  return *place = reply;
}

void Replies::repeat(const Header& request, u64 first, u64 end, u32 msn, u32 mtu) {
  const std::optional<u32> slot = find_slot(request.operation, first, end);
  if (!slot) return;
  const Entry& entry = history_->entries[*slot];
  const u32 start = (first - entry.psn) & kPsnMask;
  Reply* const reply = recall(*slot, first - start, msn);
  if (reply == nullptr) return;

  u32 range = kMain;
  if (request.operation == Operation::Read) {
    const Range& main = reply->ranges[kMain];
    if (reply->owed && start >= main.first + main.sent / mtu) return;  // it is yet to be sent
    // A repeat of all the rest replaces what is under way. Any other goes beside it.
    const bool replaces =
        start + (end - first) == entry.packets() && start <= main.first + main.sent / mtu;
    if (reply->pending[kMain] && !replaces) range = kExtra;
    reply->ranges[range] = {{request.address, request.dma_length, request.rkey}, start, 0};
  }
  reply->pending[range] = true;
}

std::optional<Replies::Unreadable> Replies::transmit(Endpoint& endpoint, Wire& wire,
                                                     Budget& budget) {
  if (!pending() || endpoint.paging.holds(PageWait::Replies) || !wire.has_room()) return {};
  while (pending() && !budget.spent() && endpoint.can_receive()) {
    Reply& reply = *oldest_;
    const u32 range = reply.next_range();
    const auto [sent, fault] = send_next(reply, range, endpoint, wire, budget);
    if (!sent && fault == hw::Reason::None) return {};
    const bool reads = reply.request == Operation::Read;
    // A late duplicate may name memory that is rightly gone by now: that is no error.
    if (!sent && reply.owed && range == kMain) {
      const Unreadable unreadable{reply.next_packet(kMain, endpoint.settings.mtu), fault};
      while (pending()) drop_oldest();
      return unreadable;
    }
    if (sent && reads && reply.ranges[range].sent < reply.ranges[range].memory.length) continue;
    reply.pending[range] = false;
    if (!reply.pending[kMain]) drop_oldest();
  }
  return {};
}

Replies::Outcome Replies::send_next(Reply& reply, u32 range, Endpoint& endpoint, Wire& wire,
                                    Budget& budget) {
  Header header{
      .operation = Operation::AtomicAck,
      .connection = endpoint.service,
      .resent = !reply.owed || range == kExtra,
      .dest_qpn = endpoint.settings.dest_qpn,
      .psn = static_cast<u32>(reply.first) & kPsnMask,
      .msn = reply.msn,
  };
  if (!header.resent) header.ecn = reply.ecn;
  if (reply.request == Operation::Read)
    return send_read_response(reply, reply.ranges[range], header, endpoint, wire, budget);

  if (reply.request == Operation::AtomicWrite || reply.request == Operation::Flush) {
    header.operation = Operation::ReadResponse;
  } else if (is_wide(reply.request)) {
    header.operation = Operation::WideAtomicAck;
    header.length = reply.width;
  } else {
    header.original = reply.original[0];
  }
  Cursor payload({reinterpret_cast<u8*>(&reply.original), header.length});
  budget.spend(1);
  return {wire.send(header, payload)};
}

Replies::Outcome Replies::send_read_response(const Reply& reply, Range& range, Header& header,
                                             Endpoint& endpoint, Wire& wire, Budget& budget) {
  const u32 mtu = endpoint.settings.mtu;
  header.operation = Operation::ReadResponse;
  header.psn = (header.psn + range.first + range.sent / mtu) & kPsnMask;
  header.length =
      std::min(range.memory.length - range.sent, wire.longest_run(header.resent, budget));
  header.first = range.sent == 0;
  header.last = range.sent + header.length == range.memory.length;

  Domain domain = endpoint.domain;
  domain.pd = reply.pd;
  Cursor payload(domain, {&range.memory, 1}, Access::RemoteRead, range.sent);
  const bool taken = wire.send(header, payload);
  budget.spend(wire.cost_of(header.length));
  // The next run then begins with the fault.
  if (payload.faulted() && wire.sent_before_fault() != 0) [[unlikely]] {
    range.sent += wire.sent_before_fault();
    return {true};
  }
  if (payload.faulted())
    return {false,
            endpoint.waits_for(payload, PageWait::Replies) ? hw::Reason::None : payload.reason()};
  if (taken) range.sent += header.length;
  return {taken};
}

}  // namespace hnsx::engine
