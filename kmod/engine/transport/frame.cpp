// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/transport/frame.hpp"

#include "engine/transport/big_endian.hpp"

namespace hnsx::engine {

namespace {

constexpr u8 kIpv4NoOptions = 0x45;
constexpr u16 kDontFragment = 0x4000;
constexpr u8 kUdp = 17;
constexpr u32 kFlowLabelMask = 0xfffff;

u32 ip_size(const Path& path) { return is_ipv4(path.destination) ? kIpv4Size : kIpv6Size; }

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

std::optional<Path> parse_outer(std::span<const u8> outer) {
  if (outer.empty() || outer.size() != outer_size_of(outer)) return {};
  Path path{};
  HeaderReader in(outer.data());
  if (!(holds_ipv4(outer) ? parse_ipv4(in, path) : parse_ipv6(in, path))) return {};
  in.field<2>(path.source_port);
  return path;
}

bool parse_inner(std::span<u8> inner, Packet& packet) {
  if (inner.size() < kIcrcSize) return false;
  const std::optional<u32> offset = decode(inner.first(inner.size() - kIcrcSize), packet.header);
  if (!offset) return false;
  packet.header.ecn = ecn_of(packet.path.traffic_class);
  packet.payload = inner.subspan(*offset, packet.header.length);
  return true;
}

std::optional<Packet> parse_frame(const Frame& frame) {
  const std::optional<Path> path = parse_outer(frame.outer);
  if (!path) return {};
  Packet packet{*path, {}, {}};
  if (!parse_inner(frame.inner, packet)) return {};
  return packet;
}

std::array<u8, kGrhSize> grh_of(const Path& path, const Header& header) {
  std::array<u8, kGrhSize> grh{};
  write_ip(&grh[kGrhSize - ip_size(path)], path, kUdpSize + inner_size(header));
  return grh;
}

}  // namespace hnsx::engine
