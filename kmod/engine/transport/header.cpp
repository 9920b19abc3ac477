// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/transport/header.hpp"

#include "engine/transport/big_endian.hpp"

namespace hnsx::engine {

namespace {

using enum Operation;

struct Opcode {
  u8 code;
  Operation operation;
  bool first;
  bool last;
  OpcodeSuffix suffix = OpcodeSuffix::None;
};

constexpr Opcode kOpcodes[] = {
    {0x00, Send, true, false},
    {0x01, Send, false, false},
    {0x02, Send, false, true},
    {0x03, Send, false, true, OpcodeSuffix::Immediate},
    {0x04, Send, true, true},
    {0x05, Send, true, true, OpcodeSuffix::Immediate},
    {0x06, Write, true, false},
    {0x07, Write, false, false},
    {0x08, Write, false, true},
    {0x09, Write, false, true, OpcodeSuffix::Immediate},
    {0x0a, Write, true, true},
    {0x0b, Write, true, true, OpcodeSuffix::Immediate},
    {0x0c, Read, true, true},
    {0x0d, ReadResponse, true, false},
    {0x0e, ReadResponse, false, false},
    {0x0f, ReadResponse, false, true},
    {0x10, ReadResponse, true, true},
    {0x11, Ack, true, true},
    {0x12, AtomicAck, true, true},
    {0x13, CompareSwap, true, true},
    {0x14, FetchAdd, true, true},
    {0x16, Send, false, true, OpcodeSuffix::Invalidate},
    {0x17, Send, true, true, OpcodeSuffix::Invalidate},
    {0x1c, Flush, true, true},
    {0x1d, AtomicWrite, true, true},
    {0x64, Datagram, true, true},
    {0x65, Datagram, true, true, OpcodeSuffix::Immediate},
    {0x81, Cnp, true, true},
    // The specification leaves 0xc0 and above to manufacturers.
    {0xc0, WideCompareSwap, true, true},
    {0xc1, WideFetchAdd, true, true},
    {0xc2, WideAtomicAck, true, true},
};

// The top three bits of an opcode name the service. UC and XRC give the rest the meaning that RC
// does.
constexpr u8 kServiceMask = 0xe0;
constexpr u8 kUcCodes = 0x20;
constexpr u8 kXrcCodes = 0xa0;
constexpr u8 kLastUcCode = 0x2b;
constexpr u8 kLastRcCode = 0x1f;
constexpr u8 kUnknown = 0xff;

constexpr u8 kSolicited = 0x80;
constexpr u8 kMigrated = 0x40;
constexpr u32 kPadShift = 4;
constexpr u8 kVersionMask = 0x0f;
// The QPN and the PSN each share a word with some flags.
constexpr u32 kNumberMask = 0xffffff;
constexpr u32 kBackwardCongestion = 0x40000000;
constexpr u32 kAckRequest = 0x80000000;
// RoCE has only the default partition. The top bit tells full from limited members.
constexpr u16 kDefaultPkey = 0xffff;
constexpr u16 kFullMember = 0x8000;

constexpr u32 meaning_of(const auto& packet) {
  return static_cast<u32>(packet.operation) << 4 | static_cast<u32>(packet.suffix) << 2 |
         static_cast<u32>(packet.first) << 1 | static_cast<u32>(packet.last);
}

constexpr auto kCodeByMeaning = [] {
  std::array<u8, (static_cast<size_t>(Cnp) + 1) << 4> codes{};
  codes.fill(kUnknown);
  for (const Opcode& opcode : kOpcodes) codes[meaning_of(opcode)] = opcode.code;
  return codes;
}();

constexpr auto kRowByCode = [] {
  std::array<u8, 256> rows{};
  rows.fill(kUnknown);
  for (size_t row = 0; row < std::size(kOpcodes); row++) rows[kOpcodes[row].code] = row;
  return rows;
}();

struct SizeCounter {
  template <size_t Bytes>
  constexpr void field(u64 /*value*/) {
    size += Bytes;
  }
  u32 size = kBthSize;
};

constexpr bool has_xrceth(const Header& header) {
  return header.connection == hw::Service::Xrc && !header.is_response();
}

// The headers that follow the BTH, in wire order.
template <class Io, class H>
constexpr void walk_extensions(Io& io, H& header) {
  const Operation operation = header.operation;
  if (has_xrceth(header)) {
    u8 reserved = 0;
    io.template field<1>(reserved);
    io.template field<3>(header.srqn);
  }
  if (operation == Flush) {  // FETH
    u32 reserved = 0;
    io.template field<3>(reserved);
    io.template field<1>(header.flush);
  }
  if (operation == Datagram) {  // DETH
    io.template field<4>(header.qkey);
    io.template field<4>(header.source_qpn);
  } else if (operation == Read || operation == AtomicWrite || operation == Flush ||
             is_wide(operation) || (operation == Write && header.first)) {  // RETH
    io.template field<8>(header.address);
    io.template field<4>(header.rkey);
    io.template field<4>(header.dma_length);
  } else if (operation == CompareSwap || operation == FetchAdd) {  // AtomicETH
    io.template field<8>(header.address);
    io.template field<4>(header.rkey);
    io.template field<8>(header.swap_add);
    io.template field<8>(header.compare);
  } else if (header.is_response() && (header.first || header.last)) {  // AETH
    io.template field<1>(header.syndrome);
    io.template field<3>(header.msn);
    if (operation == AtomicAck) io.template field<8>(header.original);
  }
  if (header.suffix != OpcodeSuffix::None)
    io.template field<4>(header.immediate_or_key);  // ImmDt or IETH
}

// Without an XRCETH.
constexpr auto kSizeByMeaning = [] {
  std::array<u8, kCodeByMeaning.size()> sizes{};
  sizes.fill(kBthSize);
  for (const Opcode& opcode : kOpcodes) {
    const Header header{.operation = opcode.operation,
                        .first = opcode.first,
                        .last = opcode.last,
                        .suffix = opcode.suffix};
    SizeCounter counter;
    walk_extensions(counter, header);
    sizes[meaning_of(opcode)] = counter.size;
  }
  return sizes;
}();

u8 opcode_of(const Header& header) {
  const u8 code = kCodeByMeaning[meaning_of(header)];
  if (header.connection == hw::Service::Rc) return code;
  return code | (header.connection == hw::Service::Uc ? kUcCodes : kXrcCodes);
}

bool decode_opcode(u8 code, Header& header) {
  if (code >= kUcCodes && code <= kLastUcCode) header.connection = hw::Service::Uc;
  if ((code & kServiceMask) == kXrcCodes) header.connection = hw::Service::Xrc;
  if (header.connection != hw::Service::Rc) code &= ~kServiceMask;

  if (kRowByCode[code] == kUnknown) return code <= kLastRcCode;
  const Opcode& opcode = kOpcodes[kRowByCode[code]];
  header.operation = opcode.operation;
  header.first = opcode.first;
  header.last = opcode.last;
  header.suffix = opcode.suffix;
  return true;
}

}  // namespace

u32 encoded_size(const Header& header) {
  constexpr u32 kXrcethSize = 4;
  return kSizeByMeaning[meaning_of(header)] + (has_xrceth(header) ? kXrcethSize : 0);
}

void encode(const Header& header, u8* bytes) {
  HeaderWriter out(bytes);
  const bool cnp = header.operation == Cnp;
  out.field<1>(opcode_of(header));
  out.field<1>((header.solicited ? kSolicited : 0) | (cnp ? 0 : kMigrated) |
               padding_for(header.length) << kPadShift);
  out.field<2>(kDefaultPkey);
  out.field<4>((cnp ? kBackwardCongestion : 0) | (header.dest_qpn & kNumberMask));
  out.field<4>((header.ack_request ? kAckRequest : 0) | (header.psn & kNumberMask));
  if (encoded_size(header) != kBthSize) walk_extensions(out, header);
}

std::optional<Label> label_of(std::span<const u8> bytes) {
  if (bytes.size() < kBthSize) return {};
  HeaderReader in(bytes.data());
  Header header;
  decode_opcode(in.next<1>(), header);
  in.skip(4);
  const bool asks_for_reply = header.operation >= Read && header.operation <= Flush;
  return Label{static_cast<u32>(in.next<3>()), header.first, header.last, asks_for_reply};
}

std::optional<u32> decode(std::span<const u8> bytes, Header& header) {
  if (bytes.size() < kBthSize || bytes.size() % 4 != 0) return {};
  HeaderReader in(bytes.data());
  header = {};
  if (!decode_opcode(in.next<1>(), header)) return {};
  const u8 flags = in.next<1>();
  if ((flags & kVersionMask) != 0 || (in.next<2>() | kFullMember) != kDefaultPkey) return {};
  header.solicited = (flags & kSolicited) != 0;
  header.dest_qpn = in.next<4>() & kNumberMask;
  const u32 last_word = in.next<4>();
  header.ack_request = (last_word & kAckRequest) != 0;
  header.psn = last_word & kNumberMask;

  const u32 size = encoded_size(header);
  const u32 overhead = size + (flags >> kPadShift & 3);
  if (bytes.size() < overhead) return {};
  if (size != kBthSize) walk_extensions(in, header);
  header.length = bytes.size() - overhead;
  return size;
}

}  // namespace hnsx::engine
