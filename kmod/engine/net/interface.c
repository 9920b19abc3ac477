// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/rtnetlink.h>
#include <linux/slab.h>
#include <net/l3mdev.h>
#include <rdma/ib_verbs.h>

#include "engine/engine.h"
#include "engine/net/interface.h"
#include "engine/net/listener.h"
#include "engine/net/receive.h"

/*
 * Guards the open interfaces, and the listeners. GIDs come both with and without the RTNL, so this
 * nests inside it. A netdev that is found under this lock cannot get past the notifier, and so
 * neither it nor its namespace can go, until the lock is dropped.
 */
static DEFINE_MUTEX(lock);
static LIST_HEAD(interfaces);

static struct net_device *netdev_of(const struct hnsx_interface *interface)
{
	return rcu_dereference_protected(interface->netdev, lockdep_is_held(&lock));
}

static struct net_device *find_netdev(struct hnsx_port *port, u64 netns, u32 ifindex)
{
	struct net_device *own, *netdev = NULL;
	struct net *net;

	rcu_read_lock();
	for_each_net_rcu(net) {
		if (net->net_cookie == netns)
			netdev = dev_get_by_index_rcu(net, ifindex);
	}
	own = rcu_dereference(port->netdev);
	if (!own || !netdev || !hnsx_is_at_or_above(netdev, own))
		netdev = NULL;
	rcu_read_unlock();
	return netdev;
}

static int subscribe(struct hnsx_interface *interface, struct net_device *netdev)
{
	struct hnsx_subscription *subscription;

	WRITE_ONCE(interface->location.vrf, l3mdev_master_ifindex(netdev));
	subscription = hnsx_subscribe(interface->net, interface->location.vrf, interface->port,
				      hnsx_receive_from_socket);
	if (subscription == ERR_PTR(-EADDRINUSE))
		netdev_err(
			netdev,
			"hnsx: UDP port %d is taken in this network namespace; is rdma_rxe using it?\n",
			ROCE_V2_UDP_DPORT);
	interface->subscription = IS_ERR(subscription) ? NULL : subscription;
	return PTR_ERR_OR_ZERO(subscription);
}

static void unsubscribe(struct hnsx_interface *interface)
{
	if (interface->subscription)
		hnsx_unsubscribe(interface->subscription);
}

static int open_locked(struct hnsx_interface *interface)
{
	const struct hnsx_location *location = &interface->location;
	struct net_device *netdev;
	int err;

	lockdep_assert_held(&lock);
	netdev = find_netdev(interface->port, location->netns, location->ifindex);
	if (!netdev)
		return -ENODEV;
	interface->net = dev_net(netdev);
	err = subscribe(interface, netdev);
	if (err)
		return err;
	RCU_INIT_POINTER(interface->netdev, netdev);
	list_add_tail(&interface->link, &interfaces);
	return 0;
}

int hnsx_interface_open(struct hnsx_port *port, u64 netns, u32 ifindex,
			struct hnsx_interface **opened)
{
	struct hnsx_interface *interface = kzalloc(sizeof(*interface), GFP_KERNEL);
	int err;

	if (!interface)
		return -ENOMEM;
	interface->port = port;
	interface->location.netns = netns;
	interface->location.ifindex = ifindex;

	mutex_lock(&lock);
	err = open_locked(interface);
	mutex_unlock(&lock);
	if (err)
		kfree(interface);
	else
		*opened = interface;
	return err;
}

static void close_locked(struct hnsx_interface *interface)
{
	if (!netdev_of(interface))
		return;
	RCU_INIT_POINTER(interface->netdev, NULL);
	list_del(&interface->link);
	unsubscribe(interface);
}

/* A cached route points into its namespace, which may go long before the QP does. */
static void close_with_routes_locked(struct hnsx_interface *interface)
{
	if (!netdev_of(interface))
		return;
	close_locked(interface);
	hnsx_engine_release_routes(interface->port->engine);
}

void hnsx_interface_close(struct hnsx_interface *interface)
{
	mutex_lock(&lock);
	close_with_routes_locked(interface);
	mutex_unlock(&lock);
}

void hnsx_interface_free(struct hnsx_interface *interface)
{
	kfree(interface);
}

const struct hnsx_location *hnsx_interface_location(const struct hnsx_interface *interface)
{
	return &interface->location;
}

void hnsx_interfaces_close_all(struct hnsx_port *port)
{
	struct hnsx_interface *interface, *next;

	mutex_lock(&lock);
	list_for_each_entry_safe(interface, next, &interfaces, link) {
		if (interface->port == port)
			close_locked(interface);
	}
	mutex_unlock(&lock);
}

struct net_device *hnsx_netdev_for_groups(struct hnsx_port *port, u64 netns)
{
	struct net_device *own = rtnl_dereference(port->netdev), *found = NULL;
	struct hnsx_interface *interface;

	if (!own)
		return NULL;
	netns = netns ?: dev_net(own)->net_cookie;
	mutex_lock(&lock);
	list_for_each_entry(interface, &interfaces, link) {
		struct net_device *netdev = netdev_of(interface);

		if (interface->port == port && interface->location.netns == netns &&
		    !netif_is_any_bridge_port(netdev) && !netif_is_lag_port(netdev)) {
			found = netdev;
			break;
		}
	}
	mutex_unlock(&lock);
	return found;
}

/* A netdev keeps its IPv4 addresses, and so their GIDs, as it joins or leaves a VRF. */
static void follow_vrf_locked(struct hnsx_interface *interface)
{
	struct net_device *netdev = netdev_of(interface);

	if (interface->location.vrf == l3mdev_master_ifindex(netdev))
		return;
	unsubscribe(interface);
	if (subscribe(interface, netdev))
		netdev_err(netdev, "hnsx: cannot receive in the new VRF\n");
}

void hnsx_interfaces_netdev_event(struct net_device *netdev, unsigned long event)
{
	struct hnsx_interface *interface, *next;

	if (event != NETDEV_UNREGISTER && event != NETDEV_CHANGEUPPER)
		return;
	mutex_lock(&lock);
	list_for_each_entry_safe(interface, next, &interfaces, link) {
		if (netdev_of(interface) != netdev)
			continue;
		if (event == NETDEV_UNREGISTER)
			close_with_routes_locked(interface);
		else
			follow_vrf_locked(interface);
	}
	mutex_unlock(&lock);
}
