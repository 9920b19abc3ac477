/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A PCI function that is not there: a bare engine, and as much of the NIC's driver as RoCE needs. */
#ifndef HNSX_CARD_CARD_H
#define HNSX_CARD_CARD_H

#include <linux/debugfs.h>
#include <linux/io.h>

#include "card/access.h"
#include "engine/testing/bare.h"

/* The BARs lie where no CPU can reach, so an access that was not redirected faults. */
#define CARD_BAR2 ((void __iomem *)0xdead200000000000)
#define CARD_BAR4 ((void __iomem *)0xdead400000000000)
/* The physical address of the second, of which only the page of one QP exists, and serves all. */
#define CARD_BAR4_START (1ULL << 44)
/* The vectors below this one would be the NIC's. */
#define CARD_FIRST_VECTOR 65

struct card {
	struct hnsx_bus *engine;
	struct net_device *netdev;
	struct pci_dev *pdev;
	bool in_reset; /* from when the hardware starts one until the driver may come back */
	bool stalled; /* it takes no command until the next reset */
};

extern struct card card;

/* function.c */
struct pci_dev *card_function_create(u16 device_id, u8 revision);

/* vectors.c */
int card_vectors_create(void);
void card_vectors_destroy(void);

/* nic.c */
void card_nic_start(struct dentry *controls);
void card_nic_stop(void);

/* trace.c */
int card_trace_create(struct dentry *controls);
void card_trace_destroy(void);
void card_trace_write32(u32 offset, u32 value);
void card_trace_write64(u32 bar, u32 offset, u64 value);
void card_trace_dwqe(u32 qpn, const u64 *words);

#endif /* HNSX_CARD_CARD_H */
