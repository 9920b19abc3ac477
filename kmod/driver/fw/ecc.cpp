// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/fw/ecc.hpp"

#include "driver/common/try.hpp"
#include "hw/gmv.hpp"

namespace hnsx::driver {
namespace {

// By hw::EccTable.
constexpr std::array kTableNames{"QPC", "CQC",       "MPT",       "SRQC",
                                 "GMV", "QPC timer", "CQC timer", "SCCC"};
static_assert(kTableNames.size() == hw::kRootAccess.size());

Errno rewrite_gmv_root(CommandQueue& commands, u32 index) {
  hw::GmvPage answer{}, root{};
  hr_reg_write(answer, hw::CFG_GMV_BT_IDX, index);
  RETURN_IF_FAILED(commands.read(hw::Command::ConfigureGmvPage, answer));
  hr_reg_write(root, hw::CFG_GMV_BT_BA, hr_reg_read(answer, hw::CFG_GMV_BT_BA));
  hr_reg_write(root, hw::CFG_GMV_BT_IDX, index);
  return commands.write(hw::Command::ConfigureGmvPage, root);
}

}  // namespace

void scrub_ecc_error(Bus& bus, CommandQueue& commands, Mailbox& mailbox, DriverCounters& counters) {
  hw::EccError error{};
  if (failed(commands.read(hw::Command::QueryEccError, error)) ||
      hr_reg_read(error, hw::QUERY_RAM_ECC_1BIT_ERR) == 0)
    return;

  const hw::EccTable table = hr_reg_read(error, hw::QUERY_RAM_ECC_RES_TYPE);
  const auto kind = static_cast<u32>(table);
  const u32 tag = hr_reg_read(error, hw::QUERY_RAM_ECC_TAG);
  if (kind >= kTableNames.size()) {
    hnsx_log_error(bus.log(), "ECC error in a table of unknown kind %u", kind);
  } else {
    const Errno status = table == hw::EccTable::Gmv
                             ? rewrite_gmv_root(commands, tag)
                             : mailbox.rewrite_root(hw::kRootAccess[kind], tag);
    hnsx_log_error(bus.log(), "ECC error in %s root %#x: %s", kTableNames[kind], tag,
                   failed(status) ? "it could not be rewritten" : "corrected");
  }
  counters.add(Counter::EccErrors);
}

}  // namespace hnsx::driver
