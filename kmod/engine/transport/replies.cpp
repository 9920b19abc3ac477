// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/transport/replies.hpp"

#include "engine/transport/psn.hpp"

namespace hnsx::engine {

void Replies::keep_at(u64 table) {
  ring_ = translate<Reply>(table);
  std::fill_n(ring_, kMaxReads, Reply{});
}

void Replies::add_read(const Header& request, u64 first, u64 end, u32 msn, u32 pd) {
  add(request, first, end, msn).source = {{request.address, request.dma_length, request.rkey}, pd};
}

void Replies::add_atomic(const Header& request, u64 packet, u32 msn, const AtomicValue& original) {
  Reply& reply = add(request, packet, packet + 1, msn);
  reply.original = original;
  reply.width = request.dma_length;
}

Replies::Reply& Replies::add(const Header& request, u64 first, u64 end, u32 msn) {
  const u32 index = added_++ % kMaxReads;
  Reply& reply = ring_[index];
  reply.first = reply.resume = first;
  reply.packets = end - first;
  reply.sent = 0;
  reply.msn = msn;
  reply.request = request.operation;
  reply.owed = true;
  pending_ |= 1U << index;
  return reply;
}

void Replies::repeat(const Header& request, u64 first, u64 end) {
  for (u32 index = 0; index < kMaxReads; index++) {
    Reply& reply = ring_[index];
    if (reply.request != request.operation || first < reply.first ||
        end > reply.first + reply.packets)
      continue;
    if (request.operation == Operation::Read) {
      reply.source.memory = {request.address, request.dma_length, request.rkey};
      reply.resume = first;
      reply.sent = 0;
    }
    pending_ |= 1U << index;
    return;
  }
}

std::optional<u64> Replies::transmit(Endpoint& endpoint, Wire& wire, Budget& budget) {
  for (u32 age = 0; age < kMaxReads && pending(); age++) {
    const u32 index = (added_ + age) % kMaxReads;
    Reply& reply = ring_[index];
    while ((pending_ & 1U << index) != 0) {
      if (budget.spent() || !endpoint.can_receive()) return {};
      const bool sent = send_next(reply, endpoint, wire, budget);
      // A late duplicate may name memory that is rightly gone by now: that is no error.
      if (!sent && reply.owed) {
        pending_ = 0;
        return reply.resume + reply.sent / endpoint.settings.mtu;
      }
      if (!sent || reply.request != Operation::Read || reply.sent == reply.source.memory.length) {
        pending_ &= ~(1U << index);
        reply.owed = false;
      }
    }
  }
  return {};
}

bool Replies::send_next(Reply& reply, Endpoint& endpoint, Wire& wire, Budget& budget) {
  const u32 mtu = endpoint.settings.mtu;
  Header header{
      .operation = Operation::AtomicAck,
      .connection = endpoint.service,
      .dest_qpn = endpoint.settings.dest_qpn,
      .psn = static_cast<u32>(reply.resume + reply.sent / mtu) & kPsnMask,
      .msn = reply.msn,
  };
  Domain domain = endpoint.domain;
  if (reply.request == Operation::Read) {
    domain.pd = reply.source.pd;
    header.operation = Operation::ReadResponse;
    header.length = std::min(reply.source.memory.length - reply.sent, wire.longest_run(mtu));
    header.first = reply.sent == 0;
    header.last = reply.sent + header.length == reply.source.memory.length;
  } else if (reply.request == Operation::AtomicWrite) {
    header.operation = Operation::ReadResponse;
  } else if (is_wide(reply.request)) {
    header.operation = Operation::WideAtomicAck;
    header.length = reply.width;
  } else {
    header.original = reply.original[0];
  }

  Cursor payload = reply.request == Operation::Read
                       ? Cursor(domain, {&reply.source.memory, 1}, Access::RemoteRead, reply.sent)
                       : Cursor({reinterpret_cast<u8*>(&reply.original), header.length});
  wire.send(header, payload);
  budget.spend_on_bytes(header.length);
  if (payload.faulted()) return false;
  if (reply.request == Operation::Read) reply.sent += header.length;
  return true;
}

}  // namespace hnsx::engine
