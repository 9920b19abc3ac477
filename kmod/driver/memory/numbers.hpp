// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Object numbers. The device spreads its work by their low bits, which name a bank.
#pragma once

#include "driver/common/lease.hpp"
#include "driver/fw/caps.hpp"
#include "os/ida.h"
#include "os/mutex.hpp"
#include "os/result.hpp"

namespace hnsx::driver {

inline constexpr u32 kQpBanks = 8;
inline constexpr u32 kCqBanks = 4;

// Consecutive banks.
struct Banks {
  u32 first = 0;
  u32 count = 1;
};

// A QP must lie in one of the banks that are wired to its send CQ's.
constexpr Banks qp_banks_for(u32 send_cqn) {
  constexpr u32 kPerCqBank = kQpBanks / kCqBanks;
  return {send_cqn % kCqBanks * kPerCqBank, kPerCqBank};
}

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
  Result<Number> lease(Banks banks = {});
  // One particular number, which may be reserved.
  Result<Number> claim(u32 number);

 private:
  friend Number;

  // Index i of bank b stands for the number i * bank_count_ + b.
  struct Bank {
    hnsx_ida taken;
    u32 next;
    u32 load;  // not counting reserved numbers
  };

  u32 first_index(u32 bank) const;
  u32 end_index(u32 bank) const;
  Result<Number> take(u32 bank, u32 first, u32 end);
  void release(u32 number);

  const NumberRange& range_;
  const u32 bank_count_;
  os::Mutex<NumberPool> lock_{"hnsx numbers"};  // guards the banks
  std::array<Bank, kQpBanks> banks_{};
};

// On hip09 all the CQs of a user lie in one bank, and the kernel's in bank 0.
class CqBanks : os::NonMovable {
 public:
  using Bank = Lease<CqBanks>;
  static constexpr u32 kKernel = 0;

  // The bank with the fewest users.
  Bank join();

 private:
  friend Bank;

  void release(u32 bank);

  os::Mutex<CqBanks> lock_{"hnsx CQ banks"};  // guards users_
  std::array<u32, kCqBanks> users_{};
};

}  // namespace hnsx::driver
