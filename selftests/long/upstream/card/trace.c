// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The trace is text, with lines of "step NAME" and of "KIND OWNER INDEX HEX". It starts with the
 * first step, which must come before the probe, and stops with the step named "end".
 */
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "card/card.h"
#include "card/recorder.h"

#define TRACE_SIZE SZ_16M
#define REG_DOORBELL 0x230
#define STEP_NAME_SIZE 80

static DEFINE_SPINLOCK(lock);
static struct debugfs_blob_wrapper trace;
static bool tracing;

/* Once the trace is full, it can no longer get its last step. */
static __printf(1, 2) void append(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	trace.size += vscnprintf(trace.data + trace.size, TRACE_SIZE - trace.size, format,
				 arguments);
	va_end(arguments);
}

void card_trace_line(const char *kind, u32 owner, u32 index, const void *bytes, size_t size)
{
	append("%s %u %u ", kind, owner, index);
	/* One conversion takes no more than 64 bytes. */
	for (size_t done = 0; done < size; done += 64)
		append("%*phN", (int)min_t(size_t, size - done, 64), bytes + done);
	append("\n");
}

void card_trace_write32(u32 offset, u32 value)
{
	guard(spinlock_irqsave)(&lock);
	if (tracing)
		card_record_write32(offset, value);
}

void card_trace_write64(u32 bar, u32 offset, u64 value)
{
	guard(spinlock_irqsave)(&lock);
	if (tracing)
		card_trace_line("doorbell", offset, bar, &value, sizeof(value));
}

void card_trace_dwqe(u32 qpn, const u64 *words)
{
	guard(spinlock_irqsave)(&lock);
	if (tracing)
		card_trace_line("DirectWqe", qpn, 0, words,
				sizeof_field(struct hnsx_user_stores, dwqe));
}

static void begin_step_locked(const char *name)
{
	card_record_rings();
	append("step %s\n", name);
	tracing = strcmp(name, "end");
}

void card_trace_step(const char *name)
{
	guard(spinlock_irqsave)(&lock);
	if (tracing)
		begin_step_locked(name);
}
EXPORT_SYMBOL_GPL(card_trace_step);

static ssize_t write_step(struct file *file, const char __user *text, size_t size, loff_t *position)
{
	char name[STEP_NAME_SIZE] = {};

	if (size >= sizeof(name))
		return -ENAMETOOLONG;
	if (copy_from_user(name, text, size))
		return -EFAULT;

	guard(spinlock_irqsave)(&lock);
	if (tracing || !trace.size)
		begin_step_locked(strim(name));
	return size;
}

static const struct file_operations step_fops = { .owner = THIS_MODULE, .write = write_step };

/* A program says when it has made a call on that QP, since its next one overwrites the stores. */
static int record_stores(void *unused, u64 qpn)
{
	struct hnsx_user_stores stores;

	hnsx_soft_take_stores(card.engine, &stores);
	if (stores.doorbell)
		card_trace_write64(2, REG_DOORBELL, stores.doorbell);
	if (memchr_inv(stores.dwqe + 1, 0, sizeof(stores.dwqe) - sizeof(u64)))
		card_trace_dwqe(qpn, stores.dwqe);
	else if (stores.dwqe[0])
		card_trace_write64(4, 0, stores.dwqe[0]);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(stores_fops, NULL, record_stores, "%llu\n");

/* And it hands over each struct ibv_wc that it gets. */
static ssize_t write_completion(struct file *file, const char __user *bytes, size_t size,
				loff_t *position)
{
	u8 completion[64];

	if (size > sizeof(completion) || copy_from_user(completion, bytes, size))
		return -EINVAL;

	guard(spinlock_irqsave)(&lock);
	if (tracing)
		card_trace_line("Completion", 0, 0, completion, size);
	return size;
}

static const struct file_operations completion_fops = { .owner = THIS_MODULE,
							.write = write_completion };

int card_trace_create(struct dentry *controls)
{
	trace.data = vmalloc(TRACE_SIZE);
	if (!trace.data)
		return -ENOMEM;
	card_recorder_start((uintptr_t)phys_to_virt(0));
	debugfs_create_blob("trace", 0400, controls, &trace);
	debugfs_create_file("step", 0200, controls, NULL, &step_fops);
	debugfs_create_file_unsafe("stores", 0200, controls, NULL, &stores_fops);
	debugfs_create_file("completion", 0200, controls, NULL, &completion_fops);
	return 0;
}

void card_trace_destroy(void)
{
	vfree(trace.data);
}
