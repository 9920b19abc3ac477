// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/device.h>
#include <linux/dma-buf.h>
#include <linux/fdtable.h>
#include <linux/module.h>

#include "exporter.h"
#include "os/dmabuf.h"

MODULE_INFO(import_ns, "DMA_BUF");

static struct sg_table *map_for_dma(struct dma_buf_attachment *attachment,
				    enum dma_data_direction direction)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static void unmap_for_dma(struct dma_buf_attachment *attachment, struct sg_table *table,
			  enum dma_data_direction direction)
{
}

static void release(struct dma_buf *buffer)
{
}

static int map_ram(struct dma_buf *buffer, struct iosys_map *map)
{
	iosys_map_set_vaddr(map, page_address(ZERO_PAGE(0)));
	return 0;
}

static int map_device_memory(struct dma_buf *buffer, struct iosys_map *map)
{
	iosys_map_set_vaddr_iomem(map, (void __iomem *)PAGE_SIZE);
	return 0;
}

static int pin(struct dma_buf_attachment *attachment)
{
	return 0;
}

static void unpin(struct dma_buf_attachment *attachment)
{
}

#define NEEDED .map_dma_buf = map_for_dma, .unmap_dma_buf = unmap_for_dma, .release = release

static const struct dma_buf_ops exporters[] = {
	[IN_RAM] = { NEEDED, .vmap = map_ram },
	[WITHOUT_VMAP] = { NEEDED },
	[IN_DEVICE_MEMORY] = { NEEDED, .vmap = map_device_memory },
	[MOVABLE] = { NEEDED, .vmap = map_ram, .pin = pin, .unpin = unpin },
};

static int map_exported(struct device *importer, enum exporter exporter)
{
	DEFINE_DMA_BUF_EXPORT_INFO(info);
	struct hnsx_dmabuf *mapping;
	struct dma_buf *buffer;
	int fd, err;

	info.ops = &exporters[exporter];
	info.size = PAGE_SIZE;
	info.priv = importer;
	buffer = dma_buf_export(&info);
	if (IS_ERR(buffer))
		return PTR_ERR(buffer);
	fd = dma_buf_fd(buffer, 0);
	if (fd < 0) {
		dma_buf_put(buffer);
		return fd;
	}
	err = hnsx_dmabuf_map(importer, fd, PAGE_SIZE, false, &mapping);
	if (!err)
		hnsx_dmabuf_unmap(mapping);
	if (file_count(buffer->file) != 1 || buffer->vmapping_counter ||
	    !list_empty(&buffer->attachments))
		err = -ETOOMANYREFS;
	close_fd(fd);
	return err;
}

int map_buffer_of(enum exporter exporter)
{
	struct device *importer = root_device_register("hnsx_importer");
	int err;

	if (IS_ERR(importer))
		return PTR_ERR(importer);
	err = map_exported(importer, exporter);
	root_device_unregister(importer);
	/* A thread of the kernel's frees a file later, and the module must not be in use by then. */
	flush_delayed_fput();
	return err;
}
