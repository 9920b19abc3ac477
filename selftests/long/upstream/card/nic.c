// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Stands in for hclge, the NIC's driver: offers the function to hnae3's RoCE client, and resets it. */
#include <hnae3.h>

#include "card/card.h"

#define HARDWARE_RESET_MS 50
#define DSCP_PER_PRIORITY 8

static struct hnae3_ae_algo algo;
static struct hnae3_ae_dev ae_dev;
static struct hnae3_handle roce;
static bool present, has_client, by_dscp;

static bool resetting, hardware_resetting;
static unsigned long resets;

static void notify(enum hnae3_reset_notify_type type)
{
	if (READ_ONCE(has_client))
		WARN(roce.client->ops->reset_notify(&roce, type), "reset notice %d failed\n", type);
}

static void reset(struct work_struct *work)
{
	WRITE_ONCE(resetting, true);
	notify(HNAE3_DOWN_CLIENT);
	/* The NIC takes its own queues down meanwhile. */
	msleep(HARDWARE_RESET_MS);

	WRITE_ONCE(hardware_resetting, true);
	WRITE_ONCE(card.in_reset, true);
	hnsx_soft_wipe(card.engine);
	WRITE_ONCE(card.stalled, false);
	msleep(HARDWARE_RESET_MS);
	WRITE_ONCE(hardware_resetting, false);
	WRITE_ONCE(resets, resets + 1);

	notify(HNAE3_UNINIT_CLIENT);
	WRITE_ONCE(card.in_reset, false);
	notify(HNAE3_INIT_CLIENT);
	notify(HNAE3_UP_CLIENT);
	WRITE_ONCE(resetting, false);
}
static DECLARE_WORK(reset_work, reset);

static int init_ae_dev(struct hnae3_ae_dev *unused)
{
	return 0;
}

static void uninit_ae_dev(struct hnae3_ae_dev *unused)
{
}

static int init_client_instance(struct hnae3_client *client, struct hnae3_ae_dev *unused)
{
	int err;

	roce = (struct hnae3_handle){
		.client = client,
		.pdev = card.pdev,
		.ae_algo = &algo,
		.rinfo.netdev = card.netdev,
		.rinfo.roce_io_base = CARD_BAR2,
		.rinfo.roce_mem_base = CARD_BAR4,
		.rinfo.base_vector = CARD_FIRST_VECTOR,
		.rinfo.num_vectors = card.engine->vectors,
	};
	err = client->ops->init_instance(&roce);
	WRITE_ONCE(has_client, !err);
	hnae3_set_client_init_flag(client, &ae_dev, !err);
	return err;
}

/* As with hclge, a reset that is under way goes on, and is announced no further. */
static void uninit_client_instance(struct hnae3_client *client, struct hnae3_ae_dev *unused)
{
	WRITE_ONCE(has_client, false);
	flush_work(&reset_work);
	client->ops->uninit_instance(&roce, false);
}

static bool get_hw_reset_stat(struct hnae3_handle *handle)
{
	return READ_ONCE(hardware_resetting);
}

static bool get_cmdq_stat(struct hnae3_handle *handle)
{
	return READ_ONCE(card.in_reset);
}

static bool ae_dev_resetting(struct hnae3_handle *handle)
{
	return READ_ONCE(resetting);
}

static unsigned long ae_dev_reset_cnt(struct hnae3_handle *handle)
{
	return READ_ONCE(resets);
}

static void set_default_reset_request(struct hnae3_ae_dev *dev, enum hnae3_reset_type type)
{
	bool is_virtual = card.pdev->device == HNAE3_DEV_ID_RDMA_DCB_PFC_VF;

	WARN_ON(dev != &ae_dev || type != (is_virtual ? HNAE3_VF_FUNC_RESET : HNAE3_FUNC_RESET));
}

static void reset_event(struct pci_dev *pdev, struct hnae3_handle *handle)
{
	queue_work(system_unbound_wq, &reset_work);
}

static int get_dscp_prio(struct hnae3_handle *handle, u8 dscp, u8 *mode, u8 *priority)
{
	*mode = by_dscp ? HNAE3_TC_MAP_MODE_DSCP : HNAE3_TC_MAP_MODE_PRIO;
	*priority = dscp / DSCP_PER_PRIORITY;
	return 0;
}

static const struct hnae3_ae_ops nic_ops = {
	.init_ae_dev = init_ae_dev,
	.uninit_ae_dev = uninit_ae_dev,
	.init_client_instance = init_client_instance,
	.uninit_client_instance = uninit_client_instance,
	.get_hw_reset_stat = get_hw_reset_stat,
	.get_cmdq_stat = get_cmdq_stat,
	.ae_dev_resetting = ae_dev_resetting,
	.ae_dev_reset_cnt = ae_dev_reset_cnt,
	.set_default_reset_request = set_default_reset_request,
	.reset_event = reset_event,
	.get_dscp_prio = get_dscp_prio,
};

static const struct pci_device_id any_function[] = { { PCI_VDEVICE(HUAWEI, PCI_ANY_ID) }, {} };

static int set_present(void *unused, u64 wanted)
{
	if (present == !!wanted)
		return 0;
	present = wanted;
	if (present)
		return hnae3_register_ae_dev(&ae_dev);
	hnae3_unregister_ae_dev(&ae_dev);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(present_fops, NULL, set_present, "%llu\n");

static int start_reset(void *unused, u64 value)
{
	reset_event(card.pdev, NULL);
	return 0;
}

static int count_resets(void *unused, u64 *count)
{
	flush_work(&reset_work);
	*count = resets;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(reset_fops, count_resets, start_reset, "%llu\n");

void card_nic_start(struct dentry *controls)
{
	algo.ops = &nic_ops;
	algo.pdev_id_table = any_function;
	hnae3_register_ae_algo(&algo);
	ae_dev.pdev = card.pdev;
	pci_set_drvdata(card.pdev, &ae_dev);

	debugfs_create_file_unsafe("present", 0200, controls, NULL, &present_fops);
	debugfs_create_file_unsafe("reset", 0600, controls, NULL, &reset_fops);
	debugfs_create_bool("stall_commands", 0200, controls, &card.stalled);
	debugfs_create_bool("by_dscp", 0200, controls, &by_dscp);
}

void card_nic_stop(void)
{
	set_present(NULL, false);
	flush_work(&reset_work);
	hnae3_unregister_ae_algo(&algo);
}
