// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The parameters of hip09's congestion algorithms. Each has a command that reads or writes them
// all.
#pragma once

#include "hw/command.hpp"
#include "hw/qpc.hpp"

namespace hnsx::hw {

constexpr Command parameters_command(Congestion algorithm) {
  return static_cast<Command>(static_cast<u32>(Command::DcqcnParameters) +
                              static_cast<u32>(algorithm));
}

// The three sets of fields overlay each other. DIP has those of DCQCN.
struct CongestionParameters : BodyWords {};
inline constexpr u32 kCongestionParameterBytes = 16;

inline constexpr Field<CongestionParameters, 15, 0> DCQCN_AI{};
inline constexpr Field<CongestionParameters, 23, 16> DCQCN_F{};
inline constexpr Field<CongestionParameters, 31, 24> DCQCN_TKP{};
inline constexpr Field<CongestionParameters, 47, 32> DCQCN_TMP{};
inline constexpr Field<CongestionParameters, 63, 48> DCQCN_ALP{};
inline constexpr Field<CongestionParameters, 95, 64> DCQCN_MAX_SPEED{};
inline constexpr Field<CongestionParameters, 103, 96> DCQCN_G{};
inline constexpr Field<CongestionParameters, 111, 104> DCQCN_AL{};
inline constexpr Field<CongestionParameters, 119, 112> DCQCN_CNP_TIME{};
inline constexpr Field<CongestionParameters, 127, 120> DCQCN_ASHIFT{};

inline constexpr Field<CongestionParameters, 31, 0> LDCP_CWD0{};
inline constexpr Field<CongestionParameters, 39, 32> LDCP_ALPHA{};
inline constexpr Field<CongestionParameters, 47, 40> LDCP_GAMMA{};
inline constexpr Field<CongestionParameters, 55, 48> LDCP_BETA{};
inline constexpr Field<CongestionParameters, 63, 56> LDCP_ETA{};

inline constexpr Field<CongestionParameters, 31, 0> HC3_INITIAL_WINDOW{};
inline constexpr Field<CongestionParameters, 63, 32> HC3_BANDWIDTH{};
inline constexpr Field<CongestionParameters, 71, 64> HC3_QLEN_SHIFT{};
inline constexpr Field<CongestionParameters, 79, 72> HC3_PORT_USAGE_SHIFT{};
inline constexpr Field<CongestionParameters, 87, 80> HC3_OVER_PERIOD{};
inline constexpr Field<CongestionParameters, 95, 88> HC3_MAX_STAGE{};
inline constexpr Field<CongestionParameters, 103, 96> HC3_GAMMA_SHIFT{};

}  // namespace hnsx::hw
