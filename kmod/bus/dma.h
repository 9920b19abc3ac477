/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The DMA operations of a bus, for any back end that has a DMA device. */
#ifndef HNSX_BUS_DMA_H
#define HNSX_BUS_DMA_H

#include "bus/bus.h"

void *hnsx_dma_alloc(struct hnsx_bus *bus, size_t size, u64 *dma);
void hnsx_dma_free(struct hnsx_bus *bus, size_t size, void *cpu, u64 dma);
bool hnsx_dma_read(struct hnsx_bus *bus, u64 dma, void *to, size_t size, bool written);

#endif /* HNSX_BUS_DMA_H */
