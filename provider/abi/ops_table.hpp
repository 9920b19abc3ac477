// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The table of verbs that a provider hands to libibverbs, whose layout depends on the release.
#pragma once

#include "abi/library.hpp"

namespace hnsx::libibverbs {

// Positions in releases 39 to 58.
enum class Verb : u8 {
  AdviseMr = 0,
  AllocMw = 2,
  AllocParentDomain = 4,
  AllocPd = 5,
  AllocTd = 6,
  AsyncEvent = 7,
  AttachMcast = 9,
  BindMw = 10,
  CloseXrcd = 11,
  CqEvent = 12,
  CreateAh = 13,
  CreateCq = 15,
  CreateCqEx = 16,
  CreateQp = 19,
  CreateQpEx = 20,
  CreateSrq = 22,
  CreateSrqEx = 23,
  DeallocMw = 25,
  DeallocPd = 26,
  DeallocTd = 27,
  DeregMr = 28,
  DestroyAh = 29,
  DestroyCq = 31,
  DestroyQp = 34,
  DestroySrq = 36,
  DetachMcast = 38,
  FreeContext = 39,
  GetSrqNum = 41,
  ImportMr = 43,
  ImportPd = 44,
  ModifyCq = 45,
  ModifyQp = 47,
  ModifySrq = 49,
  OpenQp = 51,
  OpenXrcd = 52,
  PollCq = 53,
  PostRecv = 54,
  PostSend = 55,
  PostSrqRecv = 57,
  QueryDeviceEx = 58,
  QueryPort = 60,
  QueryQp = 61,
  QueryRtValues = 63,
  QuerySrq = 64,
  RegDmabufMr = 67,
  RegMr = 68,
  ReqNotifyCq = 69,
  ReregMr = 70,
  ResizeCq = 71,
  UnimportMr = 74,
  UnimportPd = 75,
};

inline constexpr u32 kOriginalVerbs = 76;

// A release added a verb in front of the one with this original position.
struct Insertion {
  u8 release;
  u8 before;
};

inline constexpr Insertion kRegMrEx{59, 69}, kQueryPortSpeed{62, 61};

inline constexpr Insertion kInsertions[] = {
    {59, 2},  {59, 25}, kRegMrEx, {62, 39}, kQueryPortSpeed, {64, 1},  {64, 39}, {65, 14}, {65, 30},
    {65, 45}, {65, 45}, {65, 58}, {65, 58}, {65, 65},        {65, 66}, {65, 72}, {65, 73},
};

constexpr u32 position_in(u32 release, u32 original) {
  u32 position = original;
  for (const Insertion& insertion : kInsertions)
    if (insertion.release <= release && insertion.before <= original) position++;
  return position;
}

class OpsTable {
 public:
  explicit OpsTable(u32 release) : release_(release) {}

  // Only what cannot throw may be called from C.
  template <class R, class... Args>
  void set(Verb verb, R (*function)(Args...) noexcept) {
    ops_[position_in(release_, static_cast<u32>(verb))] = reinterpret_cast<Op>(function);
  }

  // For one that is the only addition at its place. An older release goes without.
  template <class R, class... Args>
  void set(Insertion verb, R (*function)(Args...) noexcept) {
    if (release_ >= verb.release)
      ops_[position_in(release_, verb.before) - 1] = reinterpret_cast<Op>(function);
  }

  const Op* data() const { return ops_.data(); }

 private:
  u32 release_;
  std::array<Op, position_in(kNewestRelease, kOriginalVerbs)> ops_{};
};

}  // namespace hnsx::libibverbs
