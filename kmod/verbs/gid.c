// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The port's addresses, and who may use them. */
#include <linux/nsproxy.h>
#include <net/bonding.h>
#include <net/l3mdev.h>
#include <rdma/ib_cache.h>

#include "verbs/verbs.h"

u16 hnsx_vlan_of_gid(struct hnsx_ib_device *hdev, u32 index)
{
	const struct ib_gid_attr *attr = rdma_get_gid_attr(&hdev->ibdev, HNSX_PORT, index);
	u16 vlan = HNSX_NO_VLAN;

	if (!IS_ERR(attr)) {
		rdma_read_gid_l2_fields(attr, &vlan, NULL);
		rdma_put_gid_attr(attr);
	}
	return vlan;
}

/* The cookie of its namespace, or 0 once it is deleted. */
static u64 netns_of(const struct ib_gid_attr *attr)
{
	const struct net_device *netdev;
	u64 netns;

	rcu_read_lock();
	netdev = rcu_dereference(attr->ndev);
	netns = netdev ? dev_net(netdev)->net_cookie : 0;
	rcu_read_unlock();
	return netns;
}

/*
 * The core gives a connection request to the first GID with its address and VLAN. If a second
 * namespace had those too, the first would get its connections.
 */
static bool is_taken(struct hnsx_ib_device *hdev, const struct hnsx_gid_entry *entry)
{
	bool taken = false;
	u32 index;

	for (index = 0; index < hdev->info.gids && !taken; index++) {
		const struct ib_gid_attr *other = rdma_get_gid_attr(&hdev->ibdev, HNSX_PORT, index);

		if (IS_ERR(other))
			continue;
		taken = !memcmp(other->gid.raw, entry->gid, sizeof(entry->gid)) &&
			netns_of(other) != entry->netns &&
			hnsx_vlan_of_gid(hdev, index) == entry->vlan;
		rdma_put_gid_attr(other);
	}
	return taken;
}

/*
 * The core gives a bond's addresses to the device of each member, or in active-backup mode to that
 * of the active one. In other modes a packet may come to a function that does not have its QP.
 */
static bool shares_traffic_with_others(struct net_device *port)
{
	struct net_device *master;
	bool shares;

	rcu_read_lock();
	master = netdev_master_upper_dev_get_rcu(port);
	shares = master && netif_is_bond_master(master) &&
		 BOND_MODE((struct bonding *)netdev_priv(master)) != BOND_MODE_ACTIVEBACKUP;
	rcu_read_unlock();
	return shares;
}

static int hnsx_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct hnsx_gid_entry entry = {
		.roce_v1 = attr->gid_type == IB_GID_TYPE_ROCE,
		.netns = netns_of(attr),
	};
	/* The core holds it during this call. */
	const struct net_device *netdev = rcu_dereference_protected(attr->ndev, true);
	struct hnsx_ib_device *hdev = to_hdev(attr->device);
	int err;

	memcpy(entry.gid, attr->gid.raw, sizeof(entry.gid));
	entry.ifindex = READ_ONCE(netdev->ifindex);
	err = rdma_read_gid_l2_fields(attr, &entry.vlan, entry.mac);
	if (err)
		return err;
	if (!hdev->info.host_network && netdev != hdev->netdev &&
	    shares_traffic_with_others(hdev->netdev)) {
		ibdev_err_ratelimited(attr->device,
				      "no RoCE on %s: only an active-backup bond works\n",
				      netdev->name);
		return -EOPNOTSUPP;
	}
	if (hdev->info.host_network && is_taken(hdev, &entry)) {
		netdev_err(netdev, "%s already has %pI6c in another network namespace\n",
			   dev_name(&attr->device->dev), entry.gid);
		hdev->has_refused_gid = true;
		return -EADDRINUSE;
	}
	return hnsx_device_set_gid(hdev->driver, attr->index, &entry);
}

static int hnsx_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct hnsx_ib_device *hdev = to_hdev(attr->device);

	/* A pod may start with the address of one whose namespace is still being taken down. */
	if (hdev->has_refused_gid) {
		hdev->has_refused_gid = false;
		hnsx_rescan_soon(hdev);
	}
	return hnsx_device_set_gid(hdev->driver, attr->index, NULL);
}

static bool share_routes(const struct ib_gid_attr *a, const struct ib_gid_attr *b)
{
	const struct net_device *first, *second;
	bool shared;

	rcu_read_lock();
	first = rcu_dereference(a->ndev);
	second = rcu_dereference(b->ndev);
	shared = first && second && net_eq(dev_net(first), dev_net(second)) &&
		 l3mdev_master_ifindex_rcu(first) == l3mdev_master_ifindex_rcu(second);
	rcu_read_unlock();
	return shared;
}

bool hnsx_is_own_address(struct hnsx_ib_device *hdev, const struct ib_global_route *grh)
{
	const struct ib_gid_attr *own;
	bool stays_inside;

	if (!memcmp(&grh->dgid, &grh->sgid_attr->gid, sizeof(grh->dgid)))
		return true;
	own = rdma_find_gid_by_port(&hdev->ibdev, &grh->dgid, grh->sgid_attr->gid_type, HNSX_PORT,
				    NULL);
	if (IS_ERR(own))
		return false;
	stays_inside = !hdev->info.host_network || share_routes(own, grh->sgid_attr);
	rdma_put_gid_attr(own);
	return stays_inside;
}

/*
 * The core shows every GID to every user of the device. Outside the device's own namespace, a
 * process could then get around its routes and its firewall by taking another's address.
 */
u64 hnsx_confinement(struct ib_device *ibdev, const struct ib_udata *udata)
{
	const struct net *net;

	if (!udata || !to_hdev(ibdev)->info.host_network)
		return 0;
	net = current->nsproxy->net_ns;
	return net_eq(net, hnsx_home_of(ibdev)) ? 0 : net->net_cookie;
}

int hnsx_check_source(const struct rdma_ah_attr *path, u64 netns)
{
	const struct ib_gid_attr *source = rdma_ah_read_grh(path)->sgid_attr;

	if (!netns || netns_of(source) == netns)
		return 0;
	ibdev_notice_ratelimited(source->device,
				 "GID %u belongs to another network namespace than %s\n",
				 source->index, current->comm);
	return -EPERM;
}

const struct ib_device_ops hnsx_gid_ops = {
	.add_gid = hnsx_add_gid,
	.del_gid = hnsx_del_gid,
};
