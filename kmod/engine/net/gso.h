/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* GSO batches, for the C side. port.h says what they are. */
#ifndef HNSX_ENGINE_NET_GSO_H
#define HNSX_ENGINE_NET_GSO_H

#include "engine/net/port.h"

/* Once the last payload is appended. */
void hnsx_gso_finish(struct sk_buff *frame);

/* When no port is left. */

#endif /* HNSX_ENGINE_NET_GSO_H */
