// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The one port: its state, which is the netdev's, and its P_Key table. */
#include <linux/ethtool.h>
#include <linux/if_vlan.h>
#include <linux/rtnetlink.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

#include "os/compat.h"
#include "verbs/verbs.h"

/* Fastest first. ib_get_eth_speed() would log a warning at each query of a link without one. */
static const struct link_rate {
	u32 mbps;
	u16 speed;
	u8 width;
} link_rates[] = {
	{ SPEED_400000, IB_SPEED_NDR, IB_WIDTH_4X },  { SPEED_200000, IB_SPEED_HDR, IB_WIDTH_4X },
	{ SPEED_100000, IB_SPEED_EDR, IB_WIDTH_4X },  { SPEED_50000, IB_SPEED_HDR, IB_WIDTH_1X },
	{ SPEED_40000, IB_SPEED_FDR10, IB_WIDTH_4X }, { SPEED_25000, IB_SPEED_EDR, IB_WIDTH_1X },
	{ SPEED_20000, IB_SPEED_DDR, IB_WIDTH_4X },   { SPEED_10000, IB_SPEED_FDR10, IB_WIDTH_1X },
	{ SPEED_5000, IB_SPEED_DDR, IB_WIDTH_1X },    { 0, IB_SPEED_SDR, IB_WIDTH_1X },
};

static bool link_is_up(const struct net_device *netdev)
{
	return netif_running(netdev) && netif_carrier_ok(netdev);
}

static u32 link_speed(struct net_device *netdev)
{
	struct ethtool_link_ksettings settings;

	if (netif_get_link_ksettings(netdev, &settings) ||
	    settings.base.speed == (u32)SPEED_UNKNOWN)
		return 0;
	return settings.base.speed;
}

/* Where the netdev does not say, this agrees with query_port. */
u32 hnsx_port_speed(const struct hnsx_ib_device *hdev)
{
	return link_is_up(hdev->netdev) ? READ_ONCE(hdev->link_speed) ?: SPEED_2500 : 0;
}

int hnsx_port_set_mac(struct hnsx_ib_device *hdev)
{
	ASSERT_RTNL();
	return hnsx_device_set_mac(hdev->driver, hdev->netdev->dev_addr);
}

/* In a link notifier, or under hnsx_lock_link(). */
void hnsx_port_follow_link(struct hnsx_ib_device *hdev)
{
	bool up = link_is_up(hdev->netdev);
	struct ib_event event = {
		.device = &hdev->ibdev,
		.element.port_num = HNSX_PORT,
		.event = up ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR,
	};

	ASSERT_RTNL();
	WRITE_ONCE(hdev->link_speed, link_speed(hdev->netdev));
	if (up == hdev->link_up)
		return;
	hdev->link_up = up;
	WRITE_ONCE(hdev->times_downed, hdev->times_downed + !up);
	ib_dispatch_event(&event);
}

static enum ib_mtu active_mtu(const struct hnsx_ib_device *hdev, const struct net_device *netdev)
{
	return clamp_t(int, iboe_get_mtu(READ_ONCE(netdev->mtu)), IB_MTU_256, hdev->info.max_mtu);
}

enum ib_mtu hnsx_port_largest_mtu(struct hnsx_ib_device *hdev, const struct rdma_ah_attr *path)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(path);
	enum ib_mtu mtu = active_mtu(hdev, hdev->netdev);
	const struct net_device *source;

	/* These packets never reach the link. */
	if (hnsx_is_own_address(hdev, grh))
		return hdev->info.max_mtu;
	if (!hdev->info.host_network)
		return mtu;

	rcu_read_lock();
	source = rdma_read_gid_attr_ndev_rcu(grh->sgid_attr);
	if (!IS_ERR(source))
		mtu = min(mtu, active_mtu(hdev, source));
	rcu_read_unlock();
	return mtu;
}

static int hnsx_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	const struct hnsx_ib_device *hdev = to_hdev(ibdev);
	const struct net_device *netdev = hdev->netdev;
	const struct link_rate *rate = link_rates;
	u32 mbps = READ_ONCE(hdev->link_speed);

	if (link_is_up(netdev)) {
		attr->state = IB_PORT_ACTIVE;
		attr->phys_state = IB_PORT_PHYS_STATE_LINK_UP;
	} else {
		attr->state = IB_PORT_DOWN;
		attr->phys_state = netif_running(netdev) ? IB_PORT_PHYS_STATE_POLLING :
							   IB_PORT_PHYS_STATE_DISABLED;
	}

	while (rate->mbps > mbps)
		rate++;
	attr->active_speed = rate->speed;
	attr->active_width = rate->width;

	attr->max_mtu = hdev->info.max_mtu;
	attr->active_mtu = active_mtu(hdev, netdev);
	attr->max_msg_sz = hdev->info.max_message_size;
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->ip_gids = true;
	attr->gid_tbl_len = hdev->info.gids;
	attr->pkey_tbl_len = 1;
	attr->max_vl_num = 1;
	return 0;
}

static int hnsx_get_port_immutable(struct ib_device *ibdev, u32 port,
				   struct ib_port_immutable *immutable)
{
	const struct hnsx_device_info *info = &to_hdev(ibdev)->info;

	immutable->gid_tbl_len = info->gids;
	immutable->pkey_tbl_len = 1;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	if (info->roce_v1)
		immutable->core_cap_flags |= RDMA_CORE_PORT_IBA_ROCE;
	return 0;
}

static enum rdma_link_layer hnsx_get_link_layer(struct ib_device *ibdev, u32 port)
{
	return IB_LINK_LAYER_ETHERNET;
}

static int hnsx_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	if (index)
		return -EINVAL;
	*pkey = IB_DEFAULT_PKEY_FULL;
	return 0;
}

#ifdef HNSX_HAVE_CORE_PORT_EVENTS
/* Keeps the core from sending each event too. It could not replace us: it is silent about bonds. */
static void hnsx_report_port_event(struct ib_device *ibdev, struct net_device *netdev,
				   unsigned long event)
{
}
#endif

const struct ib_device_ops hnsx_port_ops = {
	.get_link_layer = hnsx_get_link_layer,
	.get_port_immutable = hnsx_get_port_immutable,
	.query_pkey = hnsx_query_pkey,
	.query_port = hnsx_query_port,
#ifdef HNSX_HAVE_CORE_PORT_EVENTS
	.report_port_event = hnsx_report_port_event,
#endif
};
