// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/module.h>
#include <linux/netdevice.h>

#include "card/card.h"

MODULE_DESCRIPTION("hnsx tests: a hip08 or hip09 PCI function, made of the engine");
MODULE_LICENSE("Dual BSD/GPL");

static char *netdev = "";
module_param(netdev, charp, 0444);
MODULE_PARM_DESC(netdev, "The Ethernet interface, in the initial namespace");

static ushort device_id;
module_param(device_id, ushort, 0444);
MODULE_PARM_DESC(device_id, "The PCI device ID");

static u8 revision;
module_param(revision, byte, 0444);
MODULE_PARM_DESC(revision, "The PCI revision");

struct card card;
static struct dentry *controls;

/* Beside those of the soft devices, where the verbs tests look for a way to inject faults. */
static struct dentry *create_controls(void)
{
	struct dentry *all = debugfs_lookup("hnsx_soft", NULL);
	struct dentry *own = debugfs_create_dir(pci_name(card.pdev), all);

	dput(all);
	return own;
}

static int __init card_init(void)
{
	int err;

	card.netdev = dev_get_by_name(&init_net, netdev);
	if (!card.netdev)
		return -ENODEV;
	card.engine = hnsx_soft_open(card.netdev, revision);
	err = PTR_ERR_OR_ZERO(card.engine);
	if (err)
		goto put_netdev;
	card.pdev = card_function_create(device_id, revision);
	err = PTR_ERR_OR_ZERO(card.pdev);
	if (err)
		goto release_engine;
	err = card_vectors_create();
	if (err)
		goto remove_function;
	controls = create_controls();
	err = card_trace_create(controls);
	if (err)
		goto remove_controls;
	hnsx_faults_add_for_card(card.engine, controls);
	card_nic_start(controls);
	return 0;

remove_controls:
	debugfs_remove(controls);
	card_vectors_destroy();
remove_function:
	device_unregister(&card.pdev->dev);
release_engine:
	card.engine->ops->release(card.engine);
put_netdev:
	dev_put(card.netdev);
	return err;
}

static void __exit card_exit(void)
{
	debugfs_remove(controls);
	card_nic_stop();
	card_trace_destroy();
	card_vectors_destroy();
	device_unregister(&card.pdev->dev);
	card.engine->ops->release(card.engine);
	dev_put(card.netdev);
}

module_init(card_init);
module_exit(card_exit);
