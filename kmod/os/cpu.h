/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* CPUs and preemption. */
#ifndef HNSX_OS_CPU_H
#define HNSX_OS_CPU_H

#include "os/types.h"

HNSX_C_BEGIN

u32 hnsx_cpu_count(void);
u32 hnsx_this_cpu(void);
/* In turn, this node's other CPUs that are not set aside for applications; or else this one. */
u32 hnsx_neighbour_cpu(void);

void hnsx_preempt_disable(void);
void hnsx_preempt_enable(void);
/* Whether another task is waiting for this CPU. */
bool hnsx_cpu_wanted(void);

/* For a long loop that may sleep: lets a waiting task have the CPU. */
void hnsx_cpu_offer(void);

/* One turn of a busy wait. */
void hnsx_cpu_relax(void);

HNSX_C_END

#endif /* HNSX_OS_CPU_H */
