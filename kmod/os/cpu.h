/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Which CPUs there are, and keeping hold of this one. */
#ifndef HNSX_OS_CPU_H
#define HNSX_OS_CPU_H

#include "os/types.h"

HNSX_C_BEGIN

u32 hnsx_cpu_count(void);
u32 hnsx_this_cpu(void);
/* The next CPU of this node that is not set aside for applications, or else this one. */
u32 hnsx_neighbour_cpu(void);

/* Between these, the caller is not preempted; the second lets a waiting task have the CPU. */
void hnsx_cpu_hold(void);
void hnsx_cpu_yield(void);
bool hnsx_cpu_wanted(void);

/* For a long loop that may sleep: lets a waiting task have the CPU. */
void hnsx_cpu_offer(void);

/* One turn of a busy wait. */
void hnsx_cpu_relax(void);

HNSX_C_END

#endif /* HNSX_OS_CPU_H */
