/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Resets of soft devices, which go as they do on a card. */
#ifndef HNSX_ENGINE_LINK_RESET_H
#define HNSX_ENGINE_LINK_RESET_H

#include "engine/link/soft.h"

int hnsx_resets_init(void);
/* Also removes every device that has @ops, since a reset could otherwise bring one back. */
void hnsx_resets_exit(const struct hnsx_bus_ops *ops);

/* Before the device is first attached. */
void hnsx_reset_prepare(struct hnsx_soft *soft);
void hnsx_soft_request_reset(struct hnsx_soft *soft);

#endif /* HNSX_ENGINE_LINK_RESET_H */
