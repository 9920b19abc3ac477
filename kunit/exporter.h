/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Exporters of dma-bufs, as GPU drivers are. */
#ifndef HNSX_KUNIT_EXPORTER_H
#define HNSX_KUNIT_EXPORTER_H

enum exporter {
	IN_RAM,
	WITHOUT_VMAP,
	IN_DEVICE_MEMORY,
	MOVABLE
};

/* Maps and unmaps a buffer of theirs. -ETOOMANYREFS if a reference or a mapping is left over. */
int map_buffer_of(enum exporter exporter);

#endif
