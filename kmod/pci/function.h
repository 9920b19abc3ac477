/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The RoCE half of one PCI function, as a bus. The NIC's driver owns the function itself. */
#ifndef HNSX_PCI_FUNCTION_H
#define HNSX_PCI_FUNCTION_H

#include <hnae3.h>

#include "bus/bus.h"

struct hnsx_vector {
	void (*handler)(void *arg);
	void *arg;
	int irq;
	char name[40];
};

/* It outlives resets, whereas the RDMA device on its bus is made anew after each. */
struct hnsx_function {
	struct hnsx_bus bus;
	struct hnae3_handle *handle;
	unsigned long resets_at_attach;
	bool resetting;
	char name[HNSX_NAME_SIZE];
	struct hnsx_vector vectors[];
};

static inline const struct hnae3_ae_ops *hnsx_nic_ops(const struct hnae3_handle *handle)
{
	return handle->ae_algo->ops;
}

/* NULL when memory is short. Free it with kfree(). */
struct hnsx_function *hnsx_function_alloc(struct hnae3_handle *handle, bool is_virtual);

#endif /* HNSX_PCI_FUNCTION_H */
