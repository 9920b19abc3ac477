// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The port's addresses, and who may use them. */
#include <linux/nsproxy.h>
#include <net/l3mdev.h>
#include <rdma/ib_cache.h>

#include "verbs/verbs.h"

static int hnsx_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct hnsx_gid_entry entry = { .roce_v1 = attr->gid_type == IB_GID_TYPE_ROCE };
	const struct net_device *netdev;
	int err;

	memcpy(entry.gid, attr->gid.raw, sizeof(entry.gid));
	err = rdma_read_gid_l2_fields(attr, &entry.vlan, entry.mac);
	if (err)
		return err;

	rcu_read_lock();
	netdev = rcu_dereference(attr->ndev);
	entry.ifindex = READ_ONCE(netdev->ifindex);
	entry.netns = dev_net(netdev)->net_cookie;
	rcu_read_unlock();
	return hnsx_device_set_gid(to_hdev(attr->device)->driver, attr->index, &entry);
}

static int hnsx_del_gid(const struct ib_gid_attr *attr, void **context)
{
	return hnsx_device_set_gid(to_hdev(attr->device)->driver, attr->index, NULL);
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
	const struct net_device *netdev;
	bool allowed;

	if (!netns)
		return 0;
	rcu_read_lock();
	netdev = rcu_dereference(source->ndev);
	allowed = netdev && dev_net(netdev)->net_cookie == netns;
	rcu_read_unlock();
	if (allowed)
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
