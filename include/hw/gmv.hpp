// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Source addresses: hip09's GMV table (GID, MAC and VLAN), and hip08's tables of GIDs and of MACs.
#pragma once

#include "hw/command.hpp"

namespace hnsx::hw {

inline constexpr u32 kGmvEntrySize = 32;

enum class GidType : u8 { RoceV1, Ipv4, Ipv6 };

struct GmvPage : BodyWords {};
inline constexpr Address<GmvPage, 51, 0> CFG_GMV_BT_BA{};
inline constexpr Field<GmvPage, 95, 64> CFG_GMV_BT_IDX{};

// An entry takes two descriptors. The zero GID empties it.
struct GmvEntryA : BodyWords {};
inline constexpr Octets<GmvEntryA, 127, 0, Gid> GMV_TB_A_VF_SGID{};
inline constexpr Field<GmvEntryA, 129, 128, GidType> GMV_TB_A_VF_SGID_TYPE{};
inline constexpr Bit<GmvEntryA, 130> GMV_TB_A_VF_VLAN_EN{};
inline constexpr Field<GmvEntryA, 155, 144> GMV_TB_A_VF_VLAN_ID{};

struct GmvEntryB : BodyWords {};
inline constexpr Octets<GmvEntryB, 47, 0, Mac> GMV_TB_B_SMAC{};
inline constexpr Field<GmvEntryB, 71, 64> GMV_TB_B_SGID_IDX{};
// With Extension::HostNetwork: the netdev that has the address, and the cookie of its namespace.
inline constexpr Field<GmvEntryB, 127, 96> GMV_TB_B_IFINDEX{};
inline constexpr Field<GmvEntryB, 191, 128> GMV_TB_B_NETNS{};

struct SgidEntry : BodyWords {};
inline constexpr Field<SgidEntry, 7, 0> CFG_SGID_TB_TABLE_IDX{};
inline constexpr Octets<SgidEntry, 159, 32, Gid> CFG_SGID_TB_VF_SGID{};
inline constexpr Field<SgidEntry, 161, 160, GidType> CFG_SGID_TB_VF_SGID_TYPE{};

struct SmacEntry : BodyWords {};
inline constexpr Field<SmacEntry, 7, 0> CFG_SMAC_TB_IDX{};
inline constexpr Octets<SmacEntry, 79, 32, Mac> CFG_SMAC_TB_VF_SMAC{};

}  // namespace hnsx::hw
