// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The files that monitoring tools expect of every device. The core would make "counters" of an
 * answer to a performance MAD, but its error counters stop at 65,535, and it would show zeroes for
 * what a card does not count.
 */
#include <rdma/ib_sysfs.h>

#include "verbs/verbs.h"

struct traffic_attribute {
	struct ib_port_attribute port;
	enum hnsx_traffic kind;
	u8 unit;
};

#define to_traffic(ptr) container_of(ptr, struct traffic_attribute, port)

static ssize_t traffic_show(struct ib_device *ibdev, u32 port, struct ib_port_attribute *attr,
			    char *buf)
{
	u64 value;
	int err = hnsx_device_read_traffic(to_hdev(ibdev)->driver, to_traffic(attr)->kind, &value);

	return err ?: sysfs_emit(buf, "%llu\n", value / to_traffic(attr)->unit);
}

#define TRAFFIC(name, kind, unit)                                                          \
	(&(struct traffic_attribute){ __ATTR(name, 0444, traffic_show, NULL), kind, unit } \
		  .port.attr)

static ssize_t link_downed_show(struct ib_device *ibdev, u32 port, struct ib_port_attribute *attr,
				char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(to_hdev(ibdev)->times_downed));
}
static IB_PORT_ATTR_RO(link_downed);

/* By the standard, data is counted in words of four bytes. */
static struct attribute *counter_attrs[] = {
	TRAFFIC(port_xmit_data, HNSX_TX_BYTES, 4),
	TRAFFIC(port_rcv_data, HNSX_RX_BYTES, 4),
	TRAFFIC(port_xmit_packets, HNSX_TX_PACKETS, 1),
	TRAFFIC(port_rcv_packets, HNSX_RX_PACKETS, 1),
	TRAFFIC(unicast_xmit_packets, HNSX_TX_UNICAST, 1),
	TRAFFIC(unicast_rcv_packets, HNSX_RX_UNICAST, 1),
	TRAFFIC(multicast_xmit_packets, HNSX_TX_MULTICAST, 1),
	TRAFFIC(multicast_rcv_packets, HNSX_RX_MULTICAST, 1),
	TRAFFIC(port_xmit_discards, HNSX_TX_DISCARDS, 1),
	TRAFFIC(port_rcv_discards, HNSX_RX_DISCARDS, 1),
	TRAFFIC(port_rcv_errors, HNSX_RX_ERRORS, 1),
	&ib_port_attr_link_downed.attr,
	NULL,
};

static umode_t counter_mode(struct kobject *kobj, struct attribute *attr, int index)
{
	struct ib_port_attribute *counter = container_of(attr, struct ib_port_attribute, attr);
	u32 port;
	const struct hnsx_device_info *info =
		&to_hdev(ib_port_sysfs_get_ibdev_kobj(kobj, &port))->info;

	if (counter->show != traffic_show || info->counter_sets)
		return attr->mode;
	return info->counts_packets && to_traffic(counter)->kind <= HNSX_RX_ERRORS ? attr->mode : 0;
}

static const struct attribute_group counter_group = {
	.name = "counters",
	.attrs = counter_attrs,
	.is_visible = counter_mode,
};

static const struct attribute_group *port_groups[] = { &counter_group, NULL };

static const struct hnsx_bus *bus_of(struct device *device)
{
	return rdma_device_to_drv_device(device, struct hnsx_ib_device, ibdev)->bus;
}

static ssize_t hca_type_show(struct device *device, struct device_attribute *attr, char *buf)
{
	const struct hnsx_bus *bus = bus_of(device);

	if (bus->has_extensions)
		return sysfs_emit(buf, "hnsx_soft\n");
	return sysfs_emit(buf, "%s%s\n", bus->revision == HNSX_REVISION_HIP08 ? "hip08" : "hip09",
			  bus->is_virtual_function ? "_vf" : "");
}
static DEVICE_ATTR_RO(hca_type);

static ssize_t board_id_show(struct device *device, struct device_attribute *attr, char *buf)
{
	const struct hnsx_bus *bus = bus_of(device);

	return sysfs_emit(buf, "%04x:%04x:%02x\n", bus->vendor_id, bus->device_id, bus->revision);
}
static DEVICE_ATTR_RO(board_id);

static struct attribute *device_attrs[] = { &dev_attr_hca_type.attr, &dev_attr_board_id.attr,
					    NULL };

static const struct attribute_group device_group = { .attrs = device_attrs };

/* The core prints the description with a newline of its own, and "echo" has sent one too. */
static int hnsx_modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *modify)
{
	const size_t size = IB_DEVICE_NODE_DESC_MAX;
	const char *text = modify->node_desc;
	const char *end = memchr(text, '\n', size);

	if (mask & ~IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;
	if (mask)
		memcpy_and_pad(ibdev->node_desc, size, text, end ? end - text : size, 0);
	return 0;
}

const struct ib_device_ops hnsx_sysfs_ops = {
	.device_group = &device_group,
	.modify_device = hnsx_modify_device,
	.port_groups = port_groups,
};
