/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The start of every header that both C and C++ include. C++ never sees a kernel header. */
#ifndef HNSX_OS_TYPES_H
#define HNSX_OS_TYPES_H

#include "generated/kernel_sizes.h"

#ifdef __cplusplus
#include "hw/types.hpp"
#define HNSX_C_BEGIN extern "C" {
#define HNSX_C_END }
#define HNSX_ALIGNAS alignas
#else
#include <linux/types.h>
#define HNSX_C_BEGIN
#define HNSX_C_END
#define HNSX_ALIGNAS _Alignas
#endif

/* Declares a member with the size and alignment of a kernel object; see scripts/cxx_sizes.c. */
#define HNSX_STORAGE(kind, member) HNSX_ALIGNAS(HNSX_ALIGN_##kind) u8 member[HNSX_SIZE_##kind]

/* The kernel object that lies in @storage. Fails the build if it does not fit. */
#define hnsx_unwrap(type, storage) \
	((type *)(storage) + BUILD_BUG_ON_ZERO(sizeof(type) > sizeof(*(storage))))

#endif /* HNSX_OS_TYPES_H */
