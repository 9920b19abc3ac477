// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The answer to Command::QueryCounters, which only hip09's physical function takes.
#pragma once

#include "hw/command.hpp"

namespace hnsx::hw {

inline constexpr std::array kPortCounterNames{
    "rx_rc_pkt",  "rx_uc_pkt",  "rx_ud_pkt",           "rx_xrc_pkt",
    "rx_pkt",     "rx_err_pkt", "rx_cnp_pkt",          "tx_rc_pkt",
    "tx_uc_pkt",  "tx_ud_pkt",  "tx_xrc_pkt",          "tx_pkt",
    "tx_err_pkt", "tx_cnp_pkt", "trp_get_mpt_err_pkt", "trp_get_irrl_err_pkt",
    "ecn_db",     "rx_buf",     "trp_rx_sof",          "cq_cqe",
    "cq_poe",     "cq_notify",
};
inline constexpr u32 kRxPacketsCounter = 4;
inline constexpr u32 kRxErrorsCounter = 5;
inline constexpr u32 kTxPacketsCounter = 11;
inline constexpr u32 kTxErrorsCounter = 12;

// They run on from one descriptor's body into the next.
inline constexpr u32 kPortCounterBodies = 8;
using PortCounters = std::array<u64, kPortCounterBodies * sizeof(CommandBody) / sizeof(u64)>;
using PortCounterBodies = std::array<CommandBody, kPortCounterBodies>;

}  // namespace hnsx::hw
