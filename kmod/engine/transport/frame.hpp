// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A RoCEv2 packet from its IP header to its ICRC.
#pragma once

#include "engine/transport/header.hpp"

namespace hnsx::engine {

inline constexpr u16 kRoceUdpPort = 4791;

// What the IP and UDP headers say.
struct Path {
  Gid source;
  Gid destination;
  u32 flow_label;
  u16 source_port;
  u8 traffic_class;
  u8 hop_limit;
};

// Contexts and WQEs hold the DSCP. The engine does not react to congestion, so it leaves ECN off.
constexpr u8 traffic_class_of(u32 dscp) { return dscp << 2; }

struct Packet {
  Path path;
  Header header;
  std::span<u8> payload;
};

u32 frame_size(const Path& path, const Header& header);

// Fills in a frame of that size but for its payload, which is returned, and its ICRC.
std::span<u8> write_headers(std::span<u8> frame, const Path& path, const Header& header);
void write_icrc(std::span<u8> frame);

// Gives nothing for a malformed frame. Only a frame that parses may have its ICRC checked.
std::optional<Packet> parse_frame(std::span<u8> frame);
bool icrc_matches(std::span<const u8> frame);

// What a UD receive starts with: the IP header, an IPv4 one at the end of the 40 bytes.
std::array<u8, kGrhSize> grh_of(const Path& path, const Header& header);

}  // namespace hnsx::engine
