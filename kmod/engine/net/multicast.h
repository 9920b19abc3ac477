/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Membership of multicast groups. The kernel speaks IGMP and MLD. */
#ifndef HNSX_ENGINE_NET_MULTICAST_H
#define HNSX_ENGINE_NET_MULTICAST_H

#include "engine/net/netdev.h"

/*
 * Until each join is undone, one of the port's interfaces takes the group's frames: one in the
 * namespace with that cookie, or with 0 in the port's own. Not under the RTNL.
 */
int hnsx_port_join(struct hnsx_port *port, const u8 *gid, u64 netns);
void hnsx_port_leave(struct hnsx_port *port, const u8 *gid, u64 netns);

/* For the netdev notifier. */
void hnsx_groups_netdev_event(struct net_device *netdev, unsigned long event);

#endif /* HNSX_ENGINE_NET_MULTICAST_H */
