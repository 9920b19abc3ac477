/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A dma-buf, mapped for a device whose DMA addresses are kernel addresses. */
#ifndef HNSX_OS_DMABUF_H
#define HNSX_OS_DMABUF_H

#include "os/types.h"

HNSX_C_BEGIN

struct device;
struct hnsx_dmabuf;

/*
 * The buffer must have @least bytes. -EOPNOTSUPP, with a line in the log of @importer, if a CPU
 * cannot count on reaching it.
 */
int hnsx_dmabuf_map(struct device *importer, int fd, u64 least, bool writable,
		    struct hnsx_dmabuf **mapping);
void hnsx_dmabuf_unmap(struct hnsx_dmabuf *mapping);
/* It is contiguous from there. */
u64 hnsx_dmabuf_address(const struct hnsx_dmabuf *mapping);

HNSX_C_END

#endif /* HNSX_OS_DMABUF_H */
