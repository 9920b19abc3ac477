// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/objects/failures.hpp"

#include "hw/failure_log.hpp"

namespace hnsx::driver {
namespace {

hnsx_ib_failure describe(const hw::FailureEntry& entry, hw::FailureList list, u64 now) {
  const u64 last = hr_reg_read(entry, hw::FAILURE_LAST_AT);
  hnsx_ib_failure failure{
      .age_ns = now - last,
      .duration_ns = last - hr_reg_read(entry, hw::FAILURE_FIRST_AT),
      .kind = list == hw::FailureList::FailedQps ? HNSX_FAILURE_OF_QP : HNSX_FAILURE_RECURRING,
      .vendor_err = hw::vendor_error_of(hr_reg_read(entry, hw::FAILURE_REASON)),
      .qpn = hr_reg_read(entry, hw::FAILURE_QPN),
      .remote_qpn = hr_reg_read(entry, hw::FAILURE_REMOTE_QPN),
      .count = hr_reg_read(entry, hw::FAILURE_COUNT)};
  std::ranges::copy(hr_reg_read(entry, hw::FAILURE_PEER), failure.peer);
  return failure;
}

}  // namespace

Result<u32> read_failures(Device& device, u64 netns, std::span<hnsx_ib_failure> room) {
  static_assert(HNSX_MAX_FAILURES > 2 * std::tuple_size_v<hw::FailureEntries>);
  static_assert(HNSX_VENDOR_ERR_MEMLOCK == hw::vendor_error_of(hw::Reason::Memlock));
  u32 count = 0;
  if (!device.caps().has(hw::Extension::Reasons)) return count;
  const os::Box<hw::FailureEntries> entries = os::make<hw::FailureEntries>();
  if (!entries) return Errno::NoMemory;

  for (const auto list : {hw::FailureList::FailedQps, hw::FailureList::Recurring}) {
    RETURN_IF_FAILED(device.mailbox.query({hw::MailboxOp::QueryFailures, static_cast<u32>(list)},
                                          entries.get(), sizeof(*entries)));
    u64 now;
    ASSIGN_OR_RETURN(now, device.read_clock());
    for (const hw::FailureEntry& entry : *entries)
      if (hr_reg_read(entry, hw::FAILURE_REASON) != hw::Reason::None &&
          (netns == 0 || netns == hr_reg_read(entry, hw::FAILURE_NETNS)))
        room[count++] = describe(entry, list, now);
  }
  return count;
}

}  // namespace hnsx::driver
