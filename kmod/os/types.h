/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The start of every header that both C and C++ include. C++ never sees a kernel header. */
#ifndef HNSX_OS_TYPES_H
#define HNSX_OS_TYPES_H

#ifdef __cplusplus
#include "hw/types.hpp"
#define HNSX_C_BEGIN extern "C" {
#define HNSX_C_END }
#else
#include <linux/types.h>
#define HNSX_C_BEGIN
#define HNSX_C_END
#endif

/*
 * A structure that stands for a kernel object is opaque room, large enough for debug kernels.
 * This gives the object inside, and fails the build if it does not fit.
 */
#define hnsx_unwrap(type, room) ((type *)(room) + BUILD_BUG_ON_ZERO(sizeof(type) > sizeof(*(room))))

#endif /* HNSX_OS_TYPES_H */
