/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Works out from register writes what a driver has told the device. One call at a time. */
#ifndef HNSX_CARD_RECORDER_H
#define HNSX_CARD_RECORDER_H

#include "os/types.h"

HNSX_C_BEGIN

/* @offset is where DMA address 0 is to the CPU. */
void card_recorder_start(u64 offset);
/* Before the engine sees the write. */
void card_record_write32(u32 offset, u32 value);
/* Records the entries of rings and doorbell records that have changed since the last look. */
void card_record_rings(void);

/* The trace's side: one line of it. */
void card_trace_line(const char *kind, u32 owner, u32 index, const void *bytes, size_t size);

HNSX_C_END

#endif /* HNSX_CARD_RECORDER_H */
