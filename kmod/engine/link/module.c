// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/io.h>
#include <linux/module.h>
#include <rdma/rdma_netlink.h>

#include "engine/link/bare.h"
#include "engine/link/faults.h"
#include "engine/link/reset.h"
#include "engine/link/soft_bus.h"
#include "engine/net/crc.h"
#include "engine/net/gso.h"

#define MIN_LOG_OBJECTS 6
#define MAX_LOG_OBJECTS 20

MODULE_DESCRIPTION("hnsx software engine: RoCEv2 over any Ethernet interface");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_ALIAS_RDMA_LINK("hnsx");

static bool local_copy = true;
module_param(local_copy, bool, 0644);
MODULE_PARM_DESC(local_copy, "Copy traffic to the device's own address without making packets");

static bool hip08;

static int set_revision(const char *text, const struct kernel_param *param)
{
	char name[16];
	char extra;

	if (sscanf(text, " %15s %c", name, &extra) != 1 ||
	    (strcasecmp(name, "hip08") && strcasecmp(name, "hip09"))) {
		pr_err(KBUILD_MODNAME ": revision must be hip08 or hip09\n");
		return -EINVAL;
	}
	WRITE_ONCE(hip08, !strcasecmp(name, "hip08"));
	return 0;
}

static int get_revision(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "%s\n", READ_ONCE(hip08) ? "hip08" : "hip09");
}

static const struct kernel_param_ops revision_ops = { .set = set_revision, .get = get_revision };
module_param_cb(revision, &revision_ops, NULL, 0644);
MODULE_PARM_DESC(revision, "For tests: new devices are a hip09, or a hip08 with no extensions");

static bool extensions = true;
module_param(extensions, bool, 0644);
MODULE_PARM_DESC(extensions, "For tests: when off, new devices offer only what silicon has");

static bool bus_addresses;
module_param(bus_addresses, bool, 0444);
MODULE_PARM_DESC(bus_addresses, "For tests: use a real DMA device, and physical addresses");

static unsigned int log_objects = MAX_LOG_OBJECTS;

static int set_log_objects(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, MIN_LOG_OBJECTS, MAX_LOG_OBJECTS);
}

static const struct kernel_param_ops log_ops = { .set = set_log_objects, .get = param_get_uint };
module_param_cb(log_objects, &log_ops, &log_objects, 0644);
MODULE_PARM_DESC(log_objects, "New devices have at most 2^this objects of each kind (6 to 20)");

static struct hnsx_soft *create(struct net_device *netdev, u8 revision, enum hnsx_soft_kind kind)
{
	const struct hnsx_soft_config config = {
		.ops = &hnsx_soft_bus_ops,
		.kind = kind,
		.revision = revision,
		.bus_addresses = bus_addresses,
		.local_copy = &local_copy,
		.log_objects = READ_ONCE(log_objects),
	};

	return hnsx_soft_create(netdev, &config);
}

static int new_link(const char *name, struct net_device *netdev)
{
	u8 revision = READ_ONCE(hip08) ? HNSX_REVISION_HIP08 : HNSX_REVISION_HIP09;
	bool native = revision == HNSX_REVISION_HIP09 && READ_ONCE(extensions);
	struct hnsx_soft *soft;
	int err;

	soft = create(netdev, revision, native ? HNSX_SOFT_NATIVE : HNSX_SOFT_IMITATION);
	if (IS_ERR(soft))
		return PTR_ERR(soft);

	mutex_lock(&soft->attach_lock);
	hnsx_reset_prepare(soft);
	hnsx_faults_prepare(soft);
	err = hnsx_soft_attach(soft, name);
	mutex_unlock(&soft->attach_lock);
	hnsx_soft_put(soft);
	return err;
}

struct hnsx_bus *hnsx_soft_open(struct net_device *netdev, u8 revision)
{
	struct hnsx_soft *soft = create(netdev, revision, HNSX_SOFT_BARE);

	return IS_ERR(soft) ? ERR_CAST(soft) : &soft->bus;
}
EXPORT_SYMBOL_GPL(hnsx_soft_open);

void hnsx_soft_wipe(struct hnsx_bus *bus)
{
	hnsx_engine_wipe(to_soft(bus)->port.engine);
}
EXPORT_SYMBOL_GPL(hnsx_soft_wipe);

static struct rdma_link_ops link_ops = {
	.type = "hnsx",
	.newlink = new_link,
};

static int netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	hnsx_soft_netdev_event(netdev_notifier_info_to_dev(info), event);
	return NOTIFY_DONE;
}

static struct notifier_block netdev_notifier = { .notifier_call = netdev_event };

static int __init hnsx_soft_init(void)
{
	int err = hnsx_crc_init();

	if (err)
		return err;
	err = hnsx_resets_init();
	if (err)
		goto exit_crc;
	err = register_netdevice_notifier(&netdev_notifier);
	if (err)
		goto exit_resets;

	if (bus_addresses)
		hnsx_engine_set_dma_offset((uintptr_t)phys_to_virt(0));
	hnsx_faults_init();
	rdma_link_register(&link_ops);
	return 0;

exit_resets:
	hnsx_resets_exit(&hnsx_soft_bus_ops);
exit_crc:
	hnsx_crc_exit();
	return err;
}

static void __exit hnsx_soft_exit(void)
{
	rdma_link_unregister(&link_ops);
	hnsx_resets_exit(&hnsx_soft_bus_ops);
	hnsx_faults_exit();
	unregister_netdevice_notifier(&netdev_notifier);
	hnsx_gso_exit();
	hnsx_crc_exit();
}

module_init(hnsx_soft_init);
module_exit(hnsx_soft_exit);
