/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The driver's bus, on an engine. */
#ifndef HNSX_ENGINE_LINK_SOFT_BUS_H
#define HNSX_ENGINE_LINK_SOFT_BUS_H

#include "engine/link/soft.h"

/* Read-only once the module has loaded. */
extern struct hnsx_bus_ops hnsx_soft_bus_ops;

#endif /* HNSX_ENGINE_LINK_SOFT_BUS_H */
