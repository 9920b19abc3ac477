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
constexpr u8 kIpv4NoOptions = 0x45;
constexpr u16 kDontFragment = 0x4000;
constexpr u8 kUdp = 17;
constexpr u32 kFlowLabelMask = 0xfffff;
constexpr size_t kIpv4InGid = 12;

u32 ip_size(const Path& path) { return is_ipv4(path.destination) ? kIpv4Size : kIpv6Size; }
bool holds_ipv4(std::span<const u8> frame) { return frame[0] >> 4 == 4; }

u32 udp_length(const Header& header) {
  return kUdpSize + encoded_size(header) + header.length + padding_for(header.length) + kIcrcSize;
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

// The CRC-32 of eight bytes of ones, then the frame with ones in every field that the network may
// rewrite. The ICRC's own place is left out.
u32 icrc_of(std::span<const u8> frame) {
  constexpr size_t kLeadIn = 8;
  std::array<u8, kLeadIn + kIpv6Size + kUdpSize + kBthSize> masked;
  u8* ip = masked.data() + kLeadIn;
  u8* udp = ip + (holds_ipv4(frame) ? kIpv4Size : kIpv6Size);
  const size_t headers = udp - ip + kUdpSize + kBthSize;
  __builtin_memset(masked.data(), 0xff, kLeadIn);
  __builtin_memcpy(ip, frame.data(), headers);
  if (holds_ipv4(frame)) {
    ip[1] = ip[8] = ip[10] = ip[11] = 0xff;  // TOS, TTL, checksum
  } else {
    ip[0] |= 0x0f;
    ip[1] = ip[2] = ip[3] = ip[7] = 0xff;  // class, flow label, hop limit
  }
  udp[6] = udp[7] = udp[kUdpSize + 4] = 0xff;  // checksum, the BTH's congestion marks

  const u32 crc = hnsx_crc32(~0U, masked.data(), kLeadIn + headers);
  return ~hnsx_crc32(crc, frame.data() + headers, frame.size() - headers - kIcrcSize);
}

}  // namespace

u32 frame_size(const Path& path, const Header& header) {
  return ip_size(path) + udp_length(header);
}

std::span<u8> write_headers(std::span<u8> frame, const Path& path, const Header& header) {
  const std::span<u8> udp = frame.subspan(ip_size(path));
  write_ip(frame.data(), path, udp.size());
  HeaderWriter out(udp.data());
  out.field<2>(path.source_port);
  out.field<2>(kRoceUdpPort);
  out.field<2>(udp.size());
  out.field<2>(0);  // no checksum, for IPv6 either: the ICRC does its work
  encode(header, &udp[kUdpSize]);

  const std::span<u8> payload = udp.subspan(kUdpSize + encoded_size(header), header.length);
  // Zeroes the padding; the excess falls in the ICRC's place.
  HeaderWriter(payload.data() + payload.size()).field<kIcrcSize>(0);
  return payload;
}

void write_icrc(std::span<u8> frame) {
  const u32 icrc = icrc_of(frame);  // goes low byte first
  __builtin_memcpy(frame.last<kIcrcSize>().data(), &icrc, kIcrcSize);
}

bool icrc_matches(std::span<const u8> frame) {
  u32 icrc;
  __builtin_memcpy(&icrc, frame.last<kIcrcSize>().data(), kIcrcSize);
  return icrc == icrc_of(frame);
}

std::optional<Packet> parse_frame(std::span<u8> frame) {
  if (frame.empty()) return {};
  const u32 outer = (holds_ipv4(frame) ? kIpv4Size : kIpv6Size) + kUdpSize;
  if (frame.size() < outer + kIcrcSize) return {};

  Path path{};
  HeaderReader in(frame.data());
  if (!(holds_ipv4(frame) ? parse_ipv4(in, path) : parse_ipv6(in, path))) return {};
  in.field<2>(path.source_port);

  const std::span<u8> transport = frame.subspan(outer, frame.size() - outer - kIcrcSize);
  const std::optional<Header> header = decode(transport);
  if (!header) return {};
  return Packet{path, *header, transport.subspan(encoded_size(*header), header->length)};
}

std::array<u8, kGrhSize> grh_of(const Path& path, const Header& header) {
  std::array<u8, kGrhSize> grh{};
  write_ip(&grh[kGrhSize - ip_size(path)], path, udp_length(header));
  return grh;
}

}  // namespace hnsx::engine
