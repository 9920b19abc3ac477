// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/memory/numbers.hpp"

namespace hnsx::driver {

NumberPool::NumberPool(const NumberRange& range, u32 banks) : range_(range), bank_count_(banks) {
  for (Bank& bank : banks_) hnsx_ida_init(&bank.taken);
}

NumberPool::~NumberPool() {
  for (Bank& bank : banks_) hnsx_ida_destroy(&bank.taken);
}

void NumberPool::start_near(u32 number) {
  const os::MutexGuard guard(lock_);
  for (Bank& bank : banks_) bank.next = number % range_.count / bank_count_;
}

u32 NumberPool::first_index(u32 bank) const {
  return (range_.reserved + bank_count_ - 1 - bank) / bank_count_;
}

u32 NumberPool::end_index(u32 bank) const {
  return (range_.count + bank_count_ - 1 - bank) / bank_count_;
}

Result<NumberPool::Number> NumberPool::lease(hw::Banks banks) {
  const os::MutexGuard guard(lock_);
  std::optional<u32> best;
  for (u32 bank = 0; bank < bank_count_; bank++) {
    if (!(banks >> bank & 1)) continue;
    const u32 load = banks_[bank].load;
    if (first_index(bank) + load < end_index(bank) && (!best || load < banks_[*best].load))
      best = bank;
  }
  if (!best) return Errno::NoMemory;

  Bank& bank = banks_[*best];
  const u32 first = first_index(*best);
  const u32 end = end_index(*best);
  auto number = take(*best, std::clamp(bank.next, first, end - 1), end);
  if (number.error() == Errno::NoSpace) number = take(*best, first, end);
  if (number) bank.next = (**number / bank_count_ + 1) % end;
  return number;
}

Result<NumberPool::Number> NumberPool::claim(u32 number) {
  const os::MutexGuard guard(lock_);
  const u32 index = number / bank_count_;
  auto claimed = take(number % bank_count_, index, index + 1);
  if (claimed.error() == Errno::NoSpace) return Errno::Busy;
  return claimed;
}

Result<NumberPool::Number> NumberPool::take(u32 bank, u32 first, u32 end) {
  const int index = hnsx_ida_alloc(&banks_[bank].taken, first, end - 1);
  if (index < 0) return from_kernel(index);
  const u32 number = index * bank_count_ + bank;
  if (number >= range_.reserved) banks_[bank].load++;
  return Number(*this, number);
}

void NumberPool::release(u32 number) {
  const os::MutexGuard guard(lock_);
  Bank& bank = banks_[number % bank_count_];
  hnsx_ida_free(&bank.taken, number / bank_count_);
  if (number >= range_.reserved) bank.load--;
}

CqBanks::Bank CqBanks::join(hw::Banks banks) {
  const os::MutexGuard guard(lock_);
  u32 least = std::countr_zero(banks);
  for (u32 bank = least; bank < hw::kCqBanks; bank++)
    if ((banks >> bank & 1) && users_[bank] < users_[least]) least = bank;
  users_[least]++;
  return {*this, least};
}

void CqBanks::release(u32 bank) {
  const os::MutexGuard guard(lock_);
  users_[bank]--;
}

}  // namespace hnsx::driver
