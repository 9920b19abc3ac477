// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * None of these calls comes under the RTNL, and a function's reset notices come one at a time. In
 * full they are DOWN, UNINIT, INIT and UP, but any may be missing: a reset that fails starts again
 * from DOWN, one that meets a probe is announced from part-way, and one that meets a removal is
 * announced no further. So each notice also does whatever the earlier ones have not.
 *
 * There is no link_status_change: the NIC's driver sets the netdev's carrier from the same event,
 * and hnsx.ko follows that.
 */
#include <linux/delay.h>
#include <linux/iopoll.h>
#include <linux/pci.h>
#include <linux/slab.h>
#include <linux/srcu.h>

#include "pci/client.h"
#include "pci/function.h"

#define FIRST_FREE_NAME "hnsx_%d"

#define RESET_POLL_US (20 * USEC_PER_MSEC)
#define RESET_TIMEOUT_US (10 * USEC_PER_SEC)
/* What the mainline driver allows between the end of a reset and freeing the device's memory. */
#define RESET_SETTLE_MS 100

/* Not a MODULE_DEVICE_TABLE: udev would load this module and hns_roce_hw_v2 against each other. */
static const struct pci_device_id roce_functions[] = {
	{ PCI_VDEVICE(HUAWEI, HNAE3_DEV_ID_25GE_RDMA) },
	{ PCI_VDEVICE(HUAWEI, HNAE3_DEV_ID_25GE_RDMA_MACSEC) },
	{ PCI_VDEVICE(HUAWEI, HNAE3_DEV_ID_50GE_RDMA) },
	{ PCI_VDEVICE(HUAWEI, HNAE3_DEV_ID_50GE_RDMA_MACSEC) },
	{ PCI_VDEVICE(HUAWEI, HNAE3_DEV_ID_100G_RDMA_MACSEC) },
	{ PCI_VDEVICE(HUAWEI, HNAE3_DEV_ID_200G_RDMA) },
	{ PCI_VDEVICE(HUAWEI, HNAE3_DEV_ID_RDMA_DCB_PFC_VF) },
	{}
};

/*
 * Keeps a handle's function alive during a notice, which a VF can get while it is being removed.
 * With a lock, one function's removal could hold up a reset that all of them have to agree to.
 */
DEFINE_STATIC_SRCU(notices);

static void halt_function(struct hnsx_function *function)
{
	WRITE_ONCE(function->resetting, true);
	hnsx_bus_halt(&function->bus);
}

static void detach(struct hnsx_function *function)
{
	if (function->bus.ops->state(&function->bus) != HNSX_BUS_RUNNING) {
		halt_function(function);
		msleep(RESET_SETTLE_MS);
	}
	hnsx_bus_detach(&function->bus, function->name);
}

static int attach_as(struct hnsx_function *function, const char *name)
{
	struct hnae3_handle *handle = function->handle;

	function->resets_at_attach = hnsx_nic_ops(handle)->ae_dev_reset_cnt(handle);
	function->resetting = false;
	return hnsx_bus_attach(&function->bus, name);
}

static int attach(struct hnsx_function *function)
{
	int err = -ENFILE;

	/* The core would take a name that a user has given a '%' for a format. */
	if (function->name[0] && !strchr(function->name, '%'))
		err = attach_as(function, function->name);
	/* That is also its error for a name that another device has taken meanwhile. */
	if (err == -ENFILE)
		err = attach_as(function, FIRST_FREE_NAME);
	if (err)
		dev_err(function->bus.parent, "hnsx: cannot start RoCE: %pe\n", ERR_PTR(err));
	return err;
}

static bool is_in_reset(struct hnae3_handle *handle)
{
	return hnsx_nic_ops(handle)->ae_dev_resetting(handle) ||
	       hnsx_nic_ops(handle)->get_hw_reset_stat(handle);
}

/* hnae3 never repeats a probe, so it is worth waiting for a reset that is under way. */
static int attach_between_resets(struct hnsx_function *function)
{
	bool busy;
	int err;

	if (read_poll_timeout(is_in_reset, busy, !busy, RESET_POLL_US, RESET_TIMEOUT_US, false,
			      function->handle))
		return -EBUSY;
	err = attach(function);
	if (function->bus.ops->state(&function->bus) == HNSX_BUS_RUNNING)
		return err;
	/* No notice comes before the probe has returned, so this reset might pass unannounced. */
	detach(function);
	return -EBUSY;
}

static int hnsx_init_instance(struct hnae3_handle *handle)
{
	struct pci_dev *pdev = handle->pdev;
	bool is_virtual = pdev->device == HNAE3_DEV_ID_RDMA_DCB_PFC_VF;
	struct hnsx_function *function;
	int err;

	if (!pci_match_id(roce_functions, pdev))
		return 0;
	if (pdev->revision < (is_virtual ? HNSX_REVISION_HIP09 : HNSX_REVISION_HIP08)) {
		dev_info(&pdev->dev, "hnsx: no RoCE on a %s of revision %#x\n",
			 is_virtual ? "VF" : "PF", pdev->revision);
		return 0;
	}

	function = hnsx_function_alloc(handle, is_virtual);
	if (!function)
		return -ENOMEM;
	err = attach_between_resets(function);
	if (err) {
		if (err == -EBUSY)
			dev_err(&pdev->dev,
				"hnsx: the device is in reset; reload hnsx_pci later\n");
		kfree(function);
		return err;
	}
	/* Pairs with the load in hnsx_reset_notify(). */
	smp_store_release(&handle->priv, function);
	return 0;
}

/* hnae3 also calls this for a handle whose probe failed, or never ran. */
static void hnsx_uninit_instance(struct hnae3_handle *handle, bool reset)
{
	struct hnsx_function *function = handle->priv;

	if (!function)
		return;
	WRITE_ONCE(handle->priv, NULL);
	synchronize_srcu(&notices);
	detach(function);
	kfree(function);
}

static int follow_reset(struct hnsx_function *function, enum hnae3_reset_notify_type type)
{
	switch (type) {
	case HNAE3_DOWN_CLIENT:
		halt_function(function);
		return 0;
	case HNAE3_UNINIT_CLIENT:
		detach(function);
		return 0;
	case HNAE3_INIT_CLIENT:
		detach(function);
		/* After a failure the NIC's driver resets again, a few times at most. */
		return attach(function);
	default:
		return 0;
	}
}

static int hnsx_reset_notify(struct hnae3_handle *handle, enum hnae3_reset_notify_type type)
{
	int reader = srcu_read_lock(&notices);
	/* Pairs with the store in hnsx_init_instance(). */
	struct hnsx_function *function = smp_load_acquire(&handle->priv);
	int err = function ? follow_reset(function, type) : 0;

	srcu_read_unlock(&notices, reader);
	return err;
}

const struct hnae3_client_ops hnsx_client_ops = {
	.init_instance = hnsx_init_instance,
	.uninit_instance = hnsx_uninit_instance,
	.reset_notify = hnsx_reset_notify,
};
