// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/hashtable.h>
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <linux/rtnetlink.h>
#include <net/addrconf.h>

#include "engine/net/interface.h"
#include "engine/net/multicast.h"

struct membership {
	struct hlist_node link;
	struct hnsx_port *port;
	u64 netns;
	struct in6_addr group;
	struct net_device *netdev; /* that has joined; NULL once it has gone */
	unsigned int users;
};

static DEFINE_HASHTABLE(memberships, 8); /* under the RTNL */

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

static int change(struct net_device *netdev, const struct in6_addr *group, bool join)
{
	if (ipv6_addr_v4mapped(group))
		return change_ipv4(netdev, group->s6_addr32[3], join);
	return join ? ipv6_dev_mc_inc(netdev, group) : ipv6_dev_mc_dec(netdev, group);
}

static struct membership *find(const struct hnsx_port *port, const u8 *gid, u64 netns)
{
	struct membership *each;
	struct in6_addr group;

	memcpy(&group, gid, sizeof(group));
	hash_for_each_possible(memberships, each, link, ipv6_addr_hash(&group)) {
		if (each->port == port && each->netns == netns &&
		    ipv6_addr_equal(&each->group, &group))
			return each;
	}
	return NULL;
}

static struct membership *get(struct hnsx_port *port, const u8 *gid, u64 netns)
{
	struct membership *membership = find(port, gid, netns);

	if (!membership) {
		membership = kzalloc(sizeof(*membership), GFP_KERNEL_ACCOUNT);
		if (!membership)
			return NULL;
		membership->port = port;
		membership->netns = netns;
		memcpy(&membership->group, gid, sizeof(membership->group));
		hash_add(memberships, &membership->link, ipv6_addr_hash(&membership->group));
	}
	membership->users++;
	return membership;
}

static void put(struct membership *membership)
{
	if (--membership->users)
		return;
	if (membership->netdev)
		change(membership->netdev, &membership->group, false);
	hash_del(&membership->link);
	kfree(membership);
}

static int join(struct membership *membership)
{
	struct net_device *netdev = hnsx_netdev_for_groups(membership->port, membership->netns);
	int err = netdev ? change(netdev, &membership->group, true) : -ENODEV;

	if (!err)
		membership->netdev = netdev;
	return err;
}

int hnsx_port_join(struct hnsx_port *port, const u8 *gid, u64 netns)
{
	struct membership *membership;
	int err = -ENOMEM;

	rtnl_lock();
	membership = get(port, gid, netns);
	if (membership)
		err = membership->netdev ? 0 : join(membership);
	if (membership && err)
		put(membership);
	rtnl_unlock();
	return err;
}

void hnsx_port_leave(struct hnsx_port *port, const u8 *gid, u64 netns)
{
	rtnl_lock();
	put(find(port, gid, netns));
	rtnl_unlock();
}

/* The kernel drops the netdev's groups itself, also when it moves to another namespace. */
void hnsx_groups_netdev_event(struct net_device *netdev, unsigned long event)
{
	struct membership *each;
	int bucket;

	if (event != NETDEV_UNREGISTER)
		return;
	hash_for_each(memberships, bucket, each, link) {
		if (each->netdev == netdev)
			each->netdev = NULL;
	}
}
