// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/export.h>
#include <linux/jiffies.h>

#include "os/wait.h"

void hnsx_sleep_us(u32 microseconds)
{
	fsleep(microseconds);
}
EXPORT_SYMBOL_GPL(hnsx_sleep_us);

void hnsx_completion_init(struct hnsx_completion *completion)
{
	init_completion(hnsx_unwrap(struct completion, completion));
}
EXPORT_SYMBOL_GPL(hnsx_completion_init);

void hnsx_complete(struct hnsx_completion *completion)
{
	complete(hnsx_unwrap(struct completion, completion));
}
EXPORT_SYMBOL_GPL(hnsx_complete);

bool hnsx_completion_wait(struct hnsx_completion *completion, u32 milliseconds)
{
	return wait_for_completion_timeout(hnsx_unwrap(struct completion, completion),
					   msecs_to_jiffies(milliseconds));
}
EXPORT_SYMBOL_GPL(hnsx_completion_wait);
