// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/transport/frame.hpp"

#include "engine/net/crc.h"
#include "engine/transport/big_endian.hpp"

namespace hnsx::engine {

namespace {

constexpr u32 kIpv4Size = 20;
constexpr u32 kIpv6Size = 40;
constexpr u32 kUdpSize = 8;
constexpr u32 kIcrcSize = 4;
constexpr u8 kRcFlush = 0x1c;
constexpr u32 kFlushSize = kBthSize + 4 + 16;  // with the FETH and the RETH
constexpr u8 kIpv4NoOptions = 0x45;
constexpr u16 kDontFragment = 0x4000;
constexpr u8 kUdp = 17;
constexpr u32 kFlowLabelMask = 0xfffff;
constexpr size_t kIpv4InGid = 12;

u32 ip_size(const Path& path) { return is_ipv4(path.destination) ? kIpv4Size : kIpv6Size; }
bool holds_ipv4(std::span<const u8> frame) { return frame[0] >> 4 == 4; }

u32 outer_size_of(std::span<const u8> frame) {
  return (holds_ipv4(frame) ? kIpv4Size : kIpv6Size) + kUdpSize;
}

u16 ipv4_checksum(const u8* bytes) {
  HeaderReader in(bytes);
  u32 sum = 0;
  for (u32 i = 0; i < kIpv4Size / 2; i++) sum += in.next<2>();
  sum = (sum & 0xffff) + (sum >> 16);
  return ~(sum + (sum >> 16));
}

void write_ipv4(u8* bytes, const Path& path, u32 payload) {
  constexpr size_t kChecksumOffset = 10;
  HeaderWriter out(bytes);
  out.field<1>(kIpv4NoOptions);
  out.field<1>(path.traffic_class);
  out.field<2>(kIpv4Size + payload);
  out.field<2>(0);  // a datagram that is never fragmented needs no ID (RFC 6864)
  out.field<2>(kDontFragment);
  out.field<1>(path.hop_limit);
  out.field<1>(kUdp);
  out.field<2>(0);
  out.octets(std::span(path.source).subspan<kIpv4InGid>());
  out.octets(std::span(path.destination).subspan<kIpv4InGid>());
  HeaderWriter(bytes + kChecksumOffset).field<2>(ipv4_checksum(bytes));
}

void write_ipv6(u8* bytes, const Path& path, u32 payload) {
  HeaderWriter out(bytes);
  out.field<4>(6U << 28 | u32{path.traffic_class} << 20 | path.flow_label);
  out.field<2>(payload);
  out.field<1>(kUdp);
  out.field<1>(path.hop_limit);
  out.octets(path.source);
  out.octets(path.destination);
}

void write_ip(u8* bytes, const Path& path, u32 payload) {
  (is_ipv4(path.destination) ? write_ipv4 : write_ipv6)(bytes, path, payload);
}

bool parse_ipv4(HeaderReader& in, Path& path) {
  if (in.next<1>() != kIpv4NoOptions) return false;
  in.field<1>(path.traffic_class);
  in.skip(6);  // length, ID, fragment offset
  in.field<1>(path.hop_limit);
  if (in.next<1>() != kUdp) return false;
  in.skip(2);  // checksum
  for (Gid* gid : {&path.source, &path.destination}) {
    (*gid)[kIpv4InGid - 2] = (*gid)[kIpv4InGid - 1] = 0xff;
    in.octets(std::span(*gid).subspan<kIpv4InGid>());
  }
  return true;
}

bool parse_ipv6(HeaderReader& in, Path& path) {
  const u32 word = in.next<4>();
  path.traffic_class = word >> 20;
  path.flow_label = word & kFlowLabelMask;
  in.skip(2);  // length
  if (word >> 28 != 6 || in.next<1>() != kUdp) return false;
  in.field<1>(path.hop_limit);
  in.octets(path.source);
  in.octets(path.destination);
  // Or an IPv6 host could speak as an IPv4 peer.
  return !is_ipv4(path.source) && !is_ipv4(path.destination);
}

// What the ICRC starts with: eight bytes of ones, then the headers up to the end of the BTH with
// ones in every field that the network may rewrite.
class IcrcPrefix {
 public:
  explicit IcrcPrefix(const Frame& frame) : frame_(frame) {
    __builtin_memset(bytes_.data(), 0xff, kLeadIn);
    u8* const ip = &bytes_[kLeadIn];
    if (holds_ipv4(frame.outer)) {
      __builtin_memcpy(ip, frame.outer.data(), kIpv4Size + kUdpSize);
      ip[1] = ip[8] = ip[10] = ip[11] = 0xff;  // TOS, TTL, checksum
    } else {
      __builtin_memcpy(ip, frame.outer.data(), kIpv6Size + kUdpSize);
      ip[0] |= 0x0f;
      ip[1] = ip[2] = ip[3] = ip[7] = 0xff;  // class, flow label, hop limit
    }
    u8* const bth = ip + frame.outer.size();
    __builtin_memcpy(bth, frame.inner.data(), kBthSize);
    bth[-2] = bth[-1] = bth[4] = 0xff;  // UDP checksum, congestion marks
  }

  // Sets the fields that segmentation will.
  void renumber(u16 number) {
    const u32 datagram = kUdpSize + frame_.inner.size();
    if (holds_ipv4(frame_.outer))
      HeaderWriter(&bytes_[kLeadIn + 2]).field<4>((kIpv4Size + datagram) << 16 | number);
    else
      HeaderWriter(&bytes_[kLeadIn + 4]).field<2>(datagram);
    HeaderWriter(&bytes_[kLeadIn + frame_.outer.size() - 4]).field<2>(datagram);
  }

  // Goes on the wire low byte first.
  u32 icrc() const {
    return hnsx_crc32(bytes_.data(), kLeadIn + frame_.outer.size() + kBthSize,
                      &frame_.inner[kBthSize], frame_.inner.size() - kBthSize - kIcrcSize);
  }

  u32 rxe_icrc() const {
    std::array<u8, 2 * kFlushSize - kBthSize> body;
    __builtin_memcpy(body.data(), &frame_.inner[kBthSize], kFlushSize - kBthSize);
    __builtin_memcpy(&body[kFlushSize - kBthSize], frame_.inner.data(), kFlushSize);
    return hnsx_crc32(bytes_.data(), kLeadIn + frame_.outer.size() + kBthSize, body.data(),
                      body.size());
  }

 private:
  static constexpr size_t kLeadIn = 8;

  const Frame& frame_;
  alignas(u64) std::array<u8, kLeadIn + kIpv6Size + kUdpSize + kBthSize> bytes_;
};

}  // namespace

Frame::Frame(std::span<u8> whole)
    : outer(whole.first(whole.empty() ? 0 : std::min<size_t>(outer_size_of(whole), whole.size()))),
      inner(whole.subspan(outer.size())) {}

u32 outer_size(const Path& path) { return ip_size(path) + kUdpSize; }

u32 inner_size(const Header& header) {
  return encoded_size(header) + header.length + padding_for(header.length) + kIcrcSize;
}

void write_outer(std::span<u8> outer, const Path& path, u32 inner_size) {
  write_ip(outer.data(), path, kUdpSize + inner_size);
  HeaderWriter out(outer.last<kUdpSize>().data());
  out.field<2>(path.source_port);
  out.field<2>(kRoceUdpPort);
  out.field<2>(kUdpSize + inner_size);
  out.field<2>(0);  // no checksum, for IPv6 either: the ICRC does its work
}

std::span<u8> write_inner(std::span<u8> inner, const Header& header) {
  encode(header, inner.data());
  const std::span<u8> padded = inner.last(header.length + padding_for(header.length) + kIcrcSize);
  // Zeroes the padding; the excess falls in the ICRC's place.
  HeaderWriter(&padded[header.length]).field<kIcrcSize>(0);
  return padded.first(header.length);
}

void write_icrc(const Frame& frame, u16 number_in_batch, bool as_rxe) {
  IcrcPrefix prefix(frame);
  if (number_in_batch != 0) prefix.renumber(number_in_batch);
  const u32 icrc = as_rxe ? prefix.rxe_icrc() : prefix.icrc();
  __builtin_memcpy(frame.inner.last<kIcrcSize>().data(), &icrc, kIcrcSize);
}

bool icrc_matches(const Frame& frame) {
  u32 icrc;
  __builtin_memcpy(&icrc, frame.inner.last<kIcrcSize>().data(), kIcrcSize);
  const IcrcPrefix prefix(frame);
  return icrc == prefix.icrc() ||
         (frame.inner[0] == kRcFlush && frame.inner.size() == kFlushSize + kIcrcSize &&
          icrc == prefix.rxe_icrc());
}

std::optional<Path> parse_outer(std::span<const u8> outer) {
  if (outer.empty() || outer.size() != outer_size_of(outer)) return {};
  Path path{};
  HeaderReader in(outer.data());
  if (!(holds_ipv4(outer) ? parse_ipv4(in, path) : parse_ipv6(in, path))) return {};
  in.field<2>(path.source_port);
  return path;
}

std::optional<Packet> parse_frame(const Frame& frame) {
  const std::optional<Path> path = parse_outer(frame.outer);
  if (!path || frame.inner.size() < kIcrcSize) return {};

  const std::span<u8> transport = frame.inner.first(frame.inner.size() - kIcrcSize);
  std::optional<Header> header = decode(transport);
  if (!header) return {};
  header->ecn = ecn_of(path->traffic_class);
  return Packet{*path, *header, transport.subspan(encoded_size(*header), header->length)};
}

std::array<u8, kGrhSize> grh_of(const Path& path, const Header& header) {
  std::array<u8, kGrhSize> grh{};
  write_ip(&grh[kGrhSize - ip_size(path)], path, kUdpSize + inner_size(header));
  return grh;
}

}  // namespace hnsx::engine
