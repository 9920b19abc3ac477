// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Object numbers, and the banks that they lie in.
#pragma once

#include "driver/common/lease.hpp"
#include "driver/fw/caps.hpp"
#include "hw/banks.hpp"
#include "os/ida.h"
#include "os/mutex.hpp"
#include "os/result.hpp"

namespace hnsx::driver {

// Each bank goes round its numbers, so that a late packet, event or key seldom meets a new object.
class NumberPool : os::NonMovable {
 public:
  using Number = Lease<NumberPool>;

  // `range` need not be set before the first lease().
  explicit NumberPool(const NumberRange& range, u32 banks = 1);
  ~NumberPool();

  // Before the first lease(), once the range is set.
  void start_near(u32 number);

  // From the least loaded of `banks` that has a number left.
  Result<Number> lease(hw::Banks banks = 1);
  // One particular number, which may be reserved.
  Result<Number> claim(u32 number);
  // For one whose lease was abandoned.
  void release(u32 number);

 private:
  // Index i of bank b stands for the number i * bank_count_ + b.
  struct Bank {
    hnsx_ida taken;
    u32 next;
    u32 load;  // not counting reserved numbers
  };

  u32 first_index(u32 bank) const;
  u32 end_index(u32 bank) const;
  Result<Number> take(u32 bank, u32 first, u32 end);

  const NumberRange& range_;
  const u32 bank_count_;
  os::Mutex<NumberPool> lock_{"hnsx numbers"};  // guards the banks
  std::array<Bank, hw::kQpBanks> banks_{};
};

// On hip09 all the CQs of a user lie in one bank, and the kernel's in bank 0.
class CqBanks : os::NonMovable {
 public:
  using Bank = Lease<CqBanks>;
  static constexpr u32 kKernel = 0;

  // The one of these with the fewest users.
  Bank join(hw::Banks banks);

 private:
  friend Bank;

  void release(u32 bank);

  os::Mutex<CqBanks> lock_{"hnsx CQ banks"};  // guards users_
  std::array<u32, hw::kCqBanks> users_{};
};

}  // namespace hnsx::driver
