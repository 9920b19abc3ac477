// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * hnae3 has room for one RoCE client. It ignores a second but reports success, and when the second
 * leaves, it removes the first one's devices and unlinks a list node that was never linked. So this
 * module neither loads after the mainline driver, nor lets that load after it.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/notifier.h>

#include "pci/client.h"

#define MAINLINE_DRIVER "hns_roce_hw_v2"

static struct hnae3_client client = {
	.name = "hnsx",
	.type = HNAE3_CLIENT_ROCE,
	.ops = &hnsx_client_ops,
	.node = LIST_HEAD_INIT(client.node),
};

static int keep_mainline_out(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;

	if (state != MODULE_STATE_COMING || strcmp(module->name, MAINLINE_DRIVER))
		return NOTIFY_DONE;
	pr_err("hnae3 takes only one RoCE driver; unload hnsx_pci before loading %s\n",
	       MAINLINE_DRIVER);
	return notifier_from_errno(-EBUSY);
}

static struct notifier_block module_notifier = {
	.notifier_call = keep_mainline_out,
};

static int register_client(void)
{
	int err = hnae3_register_client(&client);

	if (err || !list_empty(&client.node))
		return err;
	pr_err("hnae3 takes only one RoCE driver; unload %s before loading hnsx_pci\n",
	       MAINLINE_DRIVER);
	return -EBUSY;
}

static int __init hnsx_pci_init(void)
{
	int err;

	err = register_module_notifier(&module_notifier);
	if (err)
		return err;
	err = register_client();
	if (err)
		unregister_module_notifier(&module_notifier);
	return err;
}

static void __exit hnsx_pci_exit(void)
{
	hnae3_unregister_client(&client);
	unregister_module_notifier(&module_notifier);
}

module_init(hnsx_pci_init);
module_exit(hnsx_pci_exit);
MODULE_DESCRIPTION("hnsx back end for HiSilicon hip08 and hip09 PCI functions");
MODULE_LICENSE("Dual BSD/GPL");
