/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The kernel log. Any context. */
#ifndef HNSX_OS_LOG_H
#define HNSX_OS_LOG_H

#include "os/types.h"

#ifdef __cplusplus
#include "os/printf.hpp"
#else
#define HNSX_PRINTF(format, first) __printf(format, first)
#endif

HNSX_C_BEGIN

struct device;

/* For faults of the device. */
HNSX_PRINTF(2, 3) void hnsx_log_error(const struct device *device, const char *format, ...);
/* For errors that a card reports of one queue. Their rate has a limit apart from the faults'. */
HNSX_PRINTF(2, 3) void hnsx_log_notice(const struct device *device, const char *format, ...);
/* For whatever else a user can bring about. */
HNSX_PRINTF(2, 3) void hnsx_log_debug(const struct device *device, const char *format, ...);
/* For a bug of our own: a WARNING, with a backtrace, the first time. */
HNSX_PRINTF(1, 2) void hnsx_warn(const char *format, ...);

HNSX_C_END

#endif /* HNSX_OS_LOG_H */
