/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The sockets that frames are charged to while they wait in this host. They send nothing. */
#ifndef HNSX_ENGINE_NET_SOCKETS_H
#define HNSX_ENGINE_NET_SOCKETS_H

#include "engine/net/netdev.h"

/* Both need the RTNL, and a port that is not attached. Frames may stay queued past the close. */
int hnsx_sockets_open(struct hnsx_port *port, struct net *net);
void hnsx_sockets_close(struct hnsx_port *port);

#endif /* HNSX_ENGINE_NET_SOCKETS_H */
