/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Stands in for the header that scripts/cxx.mk generates, where there is no kernel to measure. */
#ifndef HNSX_KERNEL_SIZES_H
#define HNSX_KERNEL_SIZES_H

#define HNSX_HAS_TRACEPOINTS 0
#define HNSX_SIZE_COMPLETION 32
#define HNSX_ALIGN_COMPLETION 8
#define HNSX_SIZE_CSD 32
#define HNSX_ALIGN_CSD 8
#define HNSX_SIZE_HRTIMER 64
#define HNSX_ALIGN_HRTIMER 8
#define HNSX_SIZE_IDA 16
#define HNSX_ALIGN_IDA 8
#define HNSX_SIZE_LOCK_KEY 8
#define HNSX_ALIGN_LOCK_KEY 8
#define HNSX_SIZE_MUTEX 32
#define HNSX_ALIGN_MUTEX 8
#define HNSX_SIZE_RCU_HEAD 16
#define HNSX_ALIGN_RCU_HEAD 8
#define HNSX_SIZE_SIPHASH_KEY 16
#define HNSX_ALIGN_SIPHASH_KEY 8
#define HNSX_SIZE_SPINLOCK 4
#define HNSX_ALIGN_SPINLOCK 4
#define HNSX_SIZE_TASKLET 40
#define HNSX_ALIGN_TASKLET 8
#define HNSX_SIZE_WORK 32
#define HNSX_ALIGN_WORK 8
#define HNSX_SIZE_XARRAY 16
#define HNSX_ALIGN_XARRAY 8

#endif /* HNSX_KERNEL_SIZES_H */
