// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Asks the core to list the port's addresses again. It follows those of Ethernet netdevs only, and
 * reads those of lo, tun and WireGuard once, so we ask whenever one of these gets another.
 */
#include <linux/if_arp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "verbs/verbs.h"

static void rescan(struct work_struct *work)
{
	struct hnsx_ib_device *hdev = container_of(work, struct hnsx_ib_device, rescan);

	if (!ib_device_try_get(&hdev->ibdev))
		return;
	rdma_roce_rescan_device(&hdev->ibdev);
	ib_device_put(&hdev->ibdev);
}

void hnsx_rescan_soon(struct hnsx_ib_device *hdev)
{
	schedule_work(&hdev->rescan);
}

static int on_address(struct hnsx_ib_device *hdev, const struct net_device *netdev,
		      unsigned long event)
{
	if (netdev == hdev->netdev && event == NETDEV_UP)
		hnsx_rescan_soon(hdev);
	return NOTIFY_DONE;
}

static int on_ipv4_address(struct notifier_block *block, unsigned long event, void *info)
{
	const struct in_ifaddr *address = info;

	return on_address(container_of(block, struct hnsx_ib_device, ipv4_notifier),
			  address->ifa_dev->dev, event);
}

static int on_ipv6_address(struct notifier_block *block, unsigned long event, void *info)
{
	const struct inet6_ifaddr *address = info;

	return on_address(container_of(block, struct hnsx_ib_device, ipv6_notifier),
			  address->idev->dev, event);
}

void hnsx_rescan_start(struct hnsx_ib_device *hdev)
{
	INIT_WORK(&hdev->rescan, rescan);
	if (hdev->netdev->type == ARPHRD_ETHER)
		return;
	hdev->ipv4_notifier.notifier_call = on_ipv4_address;
	hdev->ipv6_notifier.notifier_call = on_ipv6_address;
	register_inetaddr_notifier(&hdev->ipv4_notifier);
	register_inet6addr_notifier(&hdev->ipv6_notifier);
}

void hnsx_rescan_stop(struct hnsx_ib_device *hdev)
{
	if (hdev->ipv4_notifier.notifier_call) {
		unregister_inetaddr_notifier(&hdev->ipv4_notifier);
		unregister_inet6addr_notifier(&hdev->ipv6_notifier);
	}
	cancel_work_sync(&hdev->rescan);
}
