// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Compiles as it stands. Each macro swaps one right statement for a wrong one, which must not.
#include "hw/change.hpp"
#include "hw/cqc.hpp"
#include "hw/qpc.hpp"

namespace hnsx::hw {

void program(Cqc& cqc, Change<Cqc>& change) {
#if defined(WRITE_TO_ANOTHER_CONTEXT)
  hr_reg_write(cqc, QPC_SGE_SHIFT, 6);
#elif defined(CHANGE_OF_ANOTHER_CONTEXT)
  hr_reg_write(change, QPC_SGE_SHIFT, 6);
#else
  hr_reg_write(cqc, CQC_SHIFT, 6);
#endif

#if defined(ENABLE_IN_ANOTHER_CONTEXT)
  hr_reg_enable(cqc, QPC_RRE);
#elif defined(ENABLE_A_WIDE_FIELD)
  hr_reg_enable(cqc, CQC_SHIFT);
#else
  hr_reg_enable(cqc, CQC_STASH);
#endif

#ifdef LITERAL_TOO_LARGE
  hr_reg_write(cqc, CQC_SHIFT, 32);
#else
  hr_reg_write(cqc, CQC_SHIFT, 31);
#endif

#ifdef CONSTEXPR_TOO_LARGE
  constexpr u32 kEventQueue = 1 << 9;
#else
  constexpr u32 kEventQueue = (1 << 9) - 1;
#endif
  hr_reg_write(cqc, CQC_CEQN, kEventQueue);

#ifdef CHANGE_TOO_LARGE
  hr_reg_write(change, CQC_CQ_PERIOD, 0x10000);
#else
  hr_reg_write(change, CQC_CQ_PERIOD, 0xffff);
#endif

#if defined(NUMBER_FOR_AN_ENUMERATION)
  hr_reg_write(cqc, CQC_CQ_ST, 1);
#elif defined(ANOTHER_ENUMERATION)
  hr_reg_write(cqc, CQC_CQ_ST, QpState::Init);
#else
  hr_reg_write(cqc, CQC_CQ_ST, CqState::Valid);
#endif

#ifdef NUMBER_FOR_A_FLAG
  hr_reg_write(cqc, CQC_STASH, 1);
#else
  hr_reg_write(cqc, CQC_STASH, true);
#endif

#ifdef FIELD_OUTSIDE_ITS_STRUCTURE
  hr_reg_clear(cqc, Field<Cqc, 512, 505>{});
#else
  hr_reg_clear(cqc, Field<Cqc, 511, 504>{});
#endif
}

}  // namespace hnsx::hw
