// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A RoCEv2 packet from its IP header to its ICRC.
#pragma once

#include "engine/transport/header.hpp"

namespace hnsx::engine {

inline constexpr u32 kIpv4Size = 20;
inline constexpr u32 kIpv6Size = 40;
inline constexpr u32 kUdpSize = 8;
inline constexpr u32 kIcrcSize = 4;

inline bool holds_ipv4(std::span<const u8> frame) { return frame[0] >> 4 == 4; }

// What the IP and UDP headers say.
struct Path {
  Gid source;
  Gid destination;
  u32 flow_label;
  u16 source_port;
  u8 traffic_class;
  u8 hop_limit;
  u8 service_level = 0;  // in no header; it becomes the priority of the frame
};

// Contexts and WQEs hold the DSCP. The ECN bits are set for each packet.
constexpr u8 traffic_class_of(u32 dscp) { return dscp << kEcnBits; }

struct Packet {
  Path path;
  Header header;
  std::span<u8> payload;
};

// The two parts need not be next to each other.
struct Frame {
  Frame(std::span<u8> ip_and_udp, std::span<u8> rest) : outer(ip_and_udp), inner(rest) {}
  explicit Frame(std::span<u8> whole);

  std::span<u8> outer;
  std::span<u8> inner;  // from the BTH to the ICRC
};

u32 outer_size(const Path& path);
u32 inner_size(const Header& header);

void write_outer(std::span<u8> outer, const Path& path, u32 inner_size);
// Fills in all but the payload, which is returned, and the ICRC.
std::span<u8> write_inner(std::span<u8> inner, const Header& header);

// The address of the device that a packet has come to.
struct Recipient {
  u16 vlan;                     // or hw::kNoVlan
  std::optional<u8> gid_index;  // nothing for a group
};

// What the outer part says, with the ECN bits in the traffic class; nothing if it is malformed.
std::optional<Path> parse_outer(std::span<const u8> outer);
// Fills in the rest of a packet that has its path. False if it is malformed.
bool parse_inner(std::span<u8> inner, Packet& packet);
// Gives nothing for a malformed frame.
std::optional<Packet> parse_frame(const Frame& frame);

// What a UD receive starts with: the IP header, an IPv4 one at the end of the 40 bytes.
std::array<u8, kGrhSize> grh_of(const Path& path, const Header& header);

}  // namespace hnsx::engine
