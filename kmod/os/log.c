// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/device.h>
#include <linux/export.h>

#include "os/log.h"

void hnsx_log_error(const struct device *device, const char *format, ...)
{
	va_list args;
	struct va_format message = { .fmt = format, .va = &args };

	va_start(args, format);
	dev_err_ratelimited(device, "%pV\n", &message);
	va_end(args);
}
EXPORT_SYMBOL_GPL(hnsx_log_error);

void hnsx_log_notice(const struct device *device, const char *format, ...)
{
	va_list args;
	struct va_format message = { .fmt = format, .va = &args };

	va_start(args, format);
	dev_notice_ratelimited(device, "%pV\n", &message);
	va_end(args);
}

void hnsx_log_debug(const struct device *device, const char *format, ...)
{
	va_list args;
	struct va_format message = { .fmt = format, .va = &args };

	va_start(args, format);
	dev_dbg(device, "%pV\n", &message);
	va_end(args);
}
EXPORT_SYMBOL_GPL(hnsx_log_debug);

void hnsx_warn(const char *format, ...)
{
	va_list args;
	struct va_format message = { .fmt = format, .va = &args };

	va_start(args, format);
	WARN_ONCE(true, "hnsx: %pV\n", &message);
	va_end(args);
}
EXPORT_SYMBOL_GPL(hnsx_warn);
