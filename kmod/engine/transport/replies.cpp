// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/transport/replies.hpp"

#include "engine/transport/psn.hpp"

namespace hnsx::engine {

void Replies::keep_at(u64 table) {
  ring_ = translate<Reply>(table);
  std::fill_n(ring_, kMaxReads, Reply{});
}

void Replies::add_read(const Header& request, u64 first, u64 end, u32 msn, u32 pd) {
  Reply& reply = add(request, first, end, msn);
  reply.ranges = {Range{{request.address, request.dma_length, request.rkey}, 0, 0}};
  reply.pd = pd;
}

void Replies::add_atomic(const Header& request, u64 packet, u32 msn, const AtomicValue& original) {
  Reply& reply = add(request, packet, packet + 1, msn);
  reply.original = original;
  reply.width = request.dma_length;
}

Replies::Reply& Replies::add(const Header& request, u64 first, u64 end, u32 msn) {
  const u32 index = added_++ % kMaxReads;
  Reply& reply = ring_[index];
  reply.first = first;
  reply.packets = end - first;
  reply.msn = msn;
  reply.request = request.operation;
  // A requester that can see marks says so by making its request ECN-capable.
  reply.ecn = request.ecn == Ecn::NotCapable ? Ecn::NotCapable : Ecn::Capable;
  reply.owed = true;
  reply.pending = {true, false};
  pending_ |= 1U << index;
  return reply;
}

void Replies::repeat(const Header& request, u64 first, u64 end, u32 mtu) {
  for (u32 index = 0; index < kMaxReads; index++) {
    Reply& reply = ring_[index];
    if (reply.request != request.operation || first < reply.first ||
        end > reply.first + reply.packets)
      continue;
    u32 range = kMain;
    if (request.operation == Operation::Read) {
      const Range& main = reply.ranges[kMain];
      const u32 start = first - reply.first;
      if (reply.owed && start >= main.first + main.sent / mtu) return;  // it is yet to be sent
      // A repeat of all the rest replaces what is under way. Any other goes beside it.
      const bool replaces =
          end == reply.first + reply.packets && start <= main.first + main.sent / mtu;
      if (reply.pending[kMain] && !replaces) range = kExtra;
      reply.ranges[range] = {{request.address, request.dma_length, request.rkey}, start, 0};
    }
    reply.pending[range] = true;
    pending_ |= 1U << index;
    return;
  }
}

u64 Replies::next_packet(u32 mtu) const {
  const u32 oldest = added_ % kMaxReads;
  const u32 age = std::countr_zero((pending_ | pending_ << kMaxReads) >> oldest);
  const Reply& reply = ring_[(oldest + age) % kMaxReads];
  return reply.next_packet(reply.next_range(), mtu);
}

std::optional<Replies::Unreadable> Replies::transmit(Endpoint& endpoint, Wire& wire,
                                                     Budget& budget) {
  if (!pending() || endpoint.paging.holds(PageWait::Replies) || !wire.has_room()) return {};
  for (u32 age = 0; age < kMaxReads && pending(); age++) {
    const u32 index = (added_ + age) % kMaxReads;
    Reply& reply = ring_[index];
    while ((pending_ & 1U << index) != 0) {
      if (budget.spent() || !endpoint.can_receive()) return {};
      const u32 range = reply.next_range();
      const auto [sent, fault] = send_next(reply, range, endpoint, wire, budget);
      if (!sent && fault == hw::Reason::None) return {};
      const bool reads = reply.request == Operation::Read;
      // A late duplicate may name memory that is rightly gone by now: that is no error.
      if (!sent && reply.owed && range == kMain) {
        pending_ = 0;
        return Unreadable{reply.next_packet(kMain, endpoint.settings.mtu), fault};
      }
      if (sent && reads && reply.ranges[range].sent < reply.ranges[range].memory.length) continue;
      reply.pending[range] = false;
      if (range == kMain) reply.owed = false;
      if (!reply.pending[kMain]) pending_ &= ~(1U << index);
    }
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
  header.length = std::min(range.memory.length - range.sent, wire.longest_run(mtu));
  header.first = range.sent == 0;
  header.last = range.sent + header.length == range.memory.length;

  Domain domain = endpoint.domain;
  domain.pd = reply.pd;
  Cursor payload(domain, {&range.memory, 1}, Access::RemoteRead, range.sent);
  const bool taken = wire.send(header, payload);
  budget.spend_on_bytes(header.length);
  if (payload.faulted())
    return {false,
            endpoint.waits_for(payload, PageWait::Replies) ? hw::Reason::None : payload.reason()};
  if (taken) range.sent += header.length;
  return {taken};
}

}  // namespace hnsx::engine
