/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Arrays of counters, of which each CPU has a copy of its own. */
#ifndef HNSX_OS_PERCPU_H
#define HNSX_OS_PERCPU_H

#include "os/types.h"

HNSX_C_BEGIN

struct hnsx_percpu;

/* All zero, or NULL if memory is short. May sleep. */
struct hnsx_percpu *hnsx_percpu_alloc(u32 count);
/* The rest work in any context. */
void hnsx_percpu_free(struct hnsx_percpu *counters);
void hnsx_percpu_add(struct hnsx_percpu *counters, size_t index, u64 amount);
u64 hnsx_percpu_sum(struct hnsx_percpu *counters, size_t index);

HNSX_C_END

#endif /* HNSX_OS_PERCPU_H */
