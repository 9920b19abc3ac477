// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Membership of multicast groups. The kernel counts the joins, and speaks IGMP and MLD. */
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <linux/rtnetlink.h>
#include <net/addrconf.h>

#include "engine/net/netdev.h"

static bool is_member(struct in_device *interface, __be32 group)
{
	struct ip_mc_list *entry = rtnl_dereference(interface->mc_list);

	while (entry && entry->multiaddr != group)
		entry = rtnl_dereference(entry->next_rcu);
	return entry;
}

static int change_ipv4(struct net_device *netdev, __be32 group, bool join)
{
	struct in_device *interface = __in_dev_get_rtnl(netdev);

	if (!interface)
		return -EAFNOSUPPORT;
	if (!join) {
		ip_mc_dec_group(interface, group);
		return 0;
	}
	/* It does not say if it ran out of memory. */
	ip_mc_inc_group(interface, group);
	return is_member(interface, group) ? 0 : -ENOMEM;
}

static int change(struct hnsx_port *port, const u8 *gid, bool join)
{
	struct net_device *netdev;
	struct in6_addr group;
	int err;

	memcpy(&group, gid, sizeof(group));
	rtnl_lock();
	netdev = rtnl_dereference(port->netdev);
	if (!netdev)
		err = -ENODEV;
	else if (ipv6_addr_v4mapped(&group))
		err = change_ipv4(netdev, group.s6_addr32[3], join);
	else
		err = join ? ipv6_dev_mc_inc(netdev, &group) : ipv6_dev_mc_dec(netdev, &group);
	rtnl_unlock();
	return err;
}

int hnsx_port_join(struct hnsx_port *port, const u8 *gid)
{
	return change(port, gid, true);
}

/* It fails only if the membership has gone already, with the interface. */
void hnsx_port_leave(struct hnsx_port *port, const u8 *gid)
{
	change(port, gid, false);
}
