// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/device.h>
#include <linux/dma-buf.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "os/compat.h"
#include "os/dmabuf.h"
#include "os/memory.h"

/* MODULE_IMPORT_NS() takes a name on some kernels, and a string on others. */
MODULE_INFO(import_ns, "DMA_BUF");

struct hnsx_dmabuf {
	struct dma_buf *buffer;
	struct dma_buf_attachment *attachment; /* it keeps a GPU driver's buffer in place */
	struct iosys_map map;
};

static int refuse(struct device *importer, const struct dma_buf *buffer)
{
	dev_notice_ratelimited(importer, "a dma-buf of %s is not in memory that a CPU can reach\n",
			       buffer->exp_name);
	return -EOPNOTSUPP;
}

static int map_attached(struct hnsx_dmabuf *mapping, struct device *importer)
{
	struct dma_buf *buffer = mapping->buffer;
	int err = dma_buf_vmap_unlocked(buffer, &mapping->map);

	if (err)
		return err == -ENOMEM ? err : refuse(importer, buffer);
	if (mapping->map.is_iomem || !PAGE_ALIGNED(mapping->map.vaddr))
		err = refuse(importer, buffer);
	else
		err = dma_buf_begin_cpu_access(buffer, DMA_BIDIRECTIONAL);
	if (err)
		dma_buf_vunmap_unlocked(buffer, &mapping->map);
	return err;
}

static int map_held(struct hnsx_dmabuf *mapping, struct device *importer, u64 least, bool writable)
{
	struct dma_buf *buffer = mapping->buffer;
	int err;

	if (buffer->size < least)
		return -EINVAL;
	if (writable && !(buffer->file->f_mode & FMODE_WRITE))
		return -EACCES;
	/* An exporter that has pin() moves its buffers into the device's own memory at will. */
	if (!buffer->ops->vmap || buffer->ops->pin)
		return refuse(importer, buffer);

	mapping->attachment = dma_buf_attach(buffer, importer);
	if (IS_ERR(mapping->attachment))
		return PTR_ERR(mapping->attachment);
	err = map_attached(mapping, importer);
	if (err)
		dma_buf_detach(buffer, mapping->attachment);
	return err;
}

int hnsx_dmabuf_map(struct device *importer, int fd, u64 least, bool writable,
		    struct hnsx_dmabuf **mapped)
{
	struct dma_buf *buffer = dma_buf_get(fd);
	struct hnsx_dmabuf *mapping;
	int err = -ENOMEM;

	if (IS_ERR(buffer))
		return PTR_ERR(buffer);
	mapping = kzalloc(sizeof(*mapping), HNSX_GFP);
	if (mapping) {
		mapping->buffer = buffer;
		err = map_held(mapping, importer, least, writable);
	}
	if (err) {
		kfree(mapping);
		dma_buf_put(buffer);
		return err;
	}
	*mapped = mapping;
	return 0;
}
EXPORT_SYMBOL_GPL(hnsx_dmabuf_map);

void hnsx_dmabuf_unmap(struct hnsx_dmabuf *mapping)
{
	dma_buf_end_cpu_access(mapping->buffer, DMA_BIDIRECTIONAL);
	dma_buf_vunmap_unlocked(mapping->buffer, &mapping->map);
	dma_buf_detach(mapping->buffer, mapping->attachment);
	dma_buf_put(mapping->buffer);
	kfree(mapping);
}
EXPORT_SYMBOL_GPL(hnsx_dmabuf_unmap);

u64 hnsx_dmabuf_address(const struct hnsx_dmabuf *mapping)
{
	return (uintptr_t)mapping->map.vaddr;
}
EXPORT_SYMBOL_GPL(hnsx_dmabuf_address);
