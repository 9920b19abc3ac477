// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the device tells the core about itself. */
#include <linux/etherdevice.h>
#include <linux/if_arp.h>
#include <net/addrconf.h>

#include "os/compat.h"
#include "verbs/verbs.h"

/* Older kernels have no names for FLUSH and ATOMIC WRITE, but pass the bits on. */
#define ODP_FLUSH BIT(6)
#define ODP_ATOMIC_WRITE BIT(7)

static void describe_paging(struct ib_device_attr *attr)
{
	const u32 datagrams = IB_ODP_SUPPORT_SEND | IB_ODP_SUPPORT_RECV | IB_ODP_SUPPORT_SRQ_RECV;
	const u32 reliable = datagrams | IB_ODP_SUPPORT_WRITE | IB_ODP_SUPPORT_READ |
			     IB_ODP_SUPPORT_ATOMIC | ODP_FLUSH | ODP_ATOMIC_WRITE;

	attr->kernel_cap_flags |= IBK_ON_DEMAND_PAGING;
	attr->odp_caps.general_caps = IB_ODP_SUPPORT | IB_ODP_SUPPORT_IMPLICIT;
	attr->odp_caps.per_transport_caps.ud_odp_caps = datagrams;
	attr->odp_caps.per_transport_caps.uc_odp_caps = datagrams | IB_ODP_SUPPORT_WRITE;
	attr->odp_caps.per_transport_caps.rc_odp_caps = reliable;
	attr->odp_caps.per_transport_caps.xrc_odp_caps = reliable & ~IB_ODP_SUPPORT_RECV;
}

/* What changes all the time, for a provider that has left room for it. */
static int tell_provider(const struct hnsx_ib_device *hdev, struct ib_udata *udata)
{
	struct hnsx_ib_query_device_resp response = { .link_speed = hnsx_port_speed(hdev) };
	int err = 0;

	if (!udata || !udata->outlen)
		return 0;
	if (hdev->info.clock_khz)
		err = hnsx_device_read_clock(hdev->driver, &response.clock);
	return err ?: hnsx_write_response(udata, &response, sizeof(response));
}

static int hnsx_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			     struct ib_udata *udata)
{
	const struct hnsx_ib_device *hdev = to_hdev(ibdev);
	const struct hnsx_device_info *info = &hdev->info;

	if (udata && udata->inlen && !ib_is_udata_cleared(udata, 0, udata->inlen))
		return -EOPNOTSUPP;

	*attr = (struct ib_device_attr){
		.fw_ver = info->firmware_version,
		.sys_image_guid = ibdev->node_guid,
		.vendor_id = info->vendor_id,
		.vendor_part_id = hdev->bus->device_id,
		.hw_ver = info->hardware_version,
		.device_cap_flags = IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_RC_RNR_NAK_GEN |
				    IB_DEVICE_SYS_IMAGE_GUID,
		.max_mr_size = info->max_mr_size,
		.page_size_cap = info->page_sizes,
		.max_qp = info->max_qp,
		.max_qp_wr = info->max_qp_wr,
		.max_send_sge = info->max_send_sge,
		.max_recv_sge = info->max_recv_sge,
		.max_sge_rd = info->max_send_sge,
		.max_cq = info->max_cq,
		.max_cqe = info->max_cqe,
		.max_mr = info->max_mr,
		.max_mw = info->max_windows,
		.max_pd = info->max_pd,
		.max_ah = INT_MAX,
		.max_qp_rd_atom = info->max_rd_atomic,
		.max_qp_init_rd_atom = info->max_rd_atomic,
		.max_res_rd_atom = min_t(u64, (u64)info->max_qp * info->max_rd_atomic, INT_MAX),
		.atomic_cap = info->atomics ? IB_ATOMIC_HCA : IB_ATOMIC_NONE,
		.max_srq = info->max_srq,
		.max_srq_wr = info->max_srq_wr,
		.max_srq_sge = info->max_srq_sge,
		.max_fast_reg_page_list_len = info->max_fast_reg_pages,
		.max_pi_fast_reg_page_list_len = info->max_pi_extents,
		.max_mcast_grp = info->max_groups,
		.max_mcast_qp_attach = info->max_qps_per_group,
		.max_total_mcast_qp_attach = info->max_groups * info->max_qps_per_group,
		.max_pkeys = 1,
		.local_ca_ack_delay = info->ack_delay,
		.cq_caps.max_cq_moderation_count = U16_MAX,
		.cq_caps.max_cq_moderation_period = info->max_cq_period,
		.hca_core_clock = info->clock_khz,
		.timestamp_mask = info->clock_khz ? U64_MAX : 0,
	};
	/* A card has no LOCAL_INV. Its consumers work as long as their peers invalidate. */
	if (info->max_fast_reg_pages)
		attr->device_cap_flags |= IB_DEVICE_MEM_MGT_EXTENSIONS;
	if (info->max_windows)
		attr->device_cap_flags |= IB_DEVICE_MEM_WINDOW | IB_DEVICE_MEM_WINDOW_TYPE_2B;
	if (info->xrc)
		attr->device_cap_flags |= IB_DEVICE_XRC;
	if (info->resizable_srqs)
		attr->device_cap_flags |= IB_DEVICE_SRQ_RESIZE;
	if (info->flush)
		attr->device_cap_flags |= IB_DEVICE_FLUSH_GLOBAL;
	if (info->on_demand_paging)
		describe_paging(attr);
	if (info->max_pi_extents) {
		attr->kernel_cap_flags |= IBK_INTEGRITY_HANDOVER;
		attr->sig_prot_cap = IB_PROT_T10DIF_TYPE_1 | IB_PROT_T10DIF_TYPE_2 |
				     IB_PROT_T10DIF_TYPE_3;
		attr->sig_guard_cap = IB_GUARD_T10DIF_CRC | IB_GUARD_T10DIF_CSUM;
	}
	if (hdev->bus->user_removable)
		attr->kernel_cap_flags |= IBK_ALLOW_USER_UNREG;
	return tell_provider(hdev, udata);
}

static void hnsx_get_dev_fw_str(struct ib_device *ibdev, char *str)
{
	u32 version = to_hdev(ibdev)->info.firmware_version;

	snprintf(str, IB_FW_VERSION_NAME_MAX, "%u.%u.%u.%u", version >> 24, version >> 16 & 0xff,
		 version >> 8 & 0xff, version & 0xff);
}

static const struct ib_device_ops hnsx_device_ops = {
	.get_dev_fw_str = hnsx_get_dev_fw_str,
	.query_device = hnsx_query_device,
};

static const struct ib_device_ops *const hnsx_all_ops[] = {
	&hnsx_device_ops,   &hnsx_port_ops, &hnsx_ucontext_ops, &hnsx_pd_ops,	 &hnsx_ah_ops,
	&hnsx_mr_ops,	    &hnsx_cq_ops,   &hnsx_srq_ops,	&hnsx_qp_ops,	 &hnsx_post_ops,
	&hnsx_restrack_ops, &hnsx_gid_ops,  &hnsx_mmap_ops,	&hnsx_sysfs_ops,
};

static const struct uapi_definition hnsx_definitions[] = {
	UAPI_DEF_CHAIN(hnsx_dca_definitions),
	UAPI_DEF_CHAIN(hnsx_failure_definitions),
	UAPI_DEF_CHAIN(hnsx_import_definitions),
	UAPI_DEF_CHAIN(hnsx_slot_definitions),
	{},
};

static void offer_features(struct ib_device *ibdev, const struct hnsx_device_info *info)
{
	/* Users get no other of the core's calls for the data path. */
	if (info->doorbell_slots)
		ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
	if (info->max_pi_extents)
		ib_set_device_ops(ibdev, &hnsx_integrity_ops);
	if (info->max_groups)
		ib_set_device_ops(ibdev, &hnsx_multicast_ops);
	if (info->reregistration)
		ib_set_device_ops(ibdev, &hnsx_rereg_ops);
	if (info->resizable_cqs)
		ib_set_device_ops(ibdev, &hnsx_resize_ops);
	if (info->max_windows)
		ib_set_device_ops(ibdev, &hnsx_window_ops);
	if (info->xrc)
		ib_set_device_ops(ibdev, &hnsx_xrcd_ops);
	if (info->on_demand_paging)
		ib_set_device_ops(ibdev, &hnsx_paging_ops);
	if (info->dmabuf)
		ib_set_device_ops(ibdev, &hnsx_dmabuf_ops);
}

/* The CM tells its peers apart by their GUIDs, and lo, tun and WireGuard have no MAC address. */
static void make_guid(__be64 *guid, const struct net_device *netdev)
{
	u8 mac[ETH_ALEN];

	if (netdev->type == ARPHRD_ETHER)
		memcpy(mac, netdev->dev_addr, sizeof(mac));
	else
		eth_random_addr(mac);
	addrconf_addr_eui48((u8 *)guid, mac);
}

int hnsx_ib_device_init(struct hnsx_ib_device *hdev)
{
	struct ib_device *ibdev = &hdev->ibdev;
	int err;
	int i;

	hnsx_device_get_info(hdev->driver, &hdev->info);
	hdev->info.on_demand_paging &= IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING);

	ibdev->dev.parent = hdev->bus->parent;
	ibdev->driver_def = hnsx_definitions;
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = hdev->info.completion_vectors;
	strscpy(ibdev->node_desc, KBUILD_MODNAME, sizeof(ibdev->node_desc));
	make_guid(&ibdev->node_guid, hdev->netdev);

	for (i = 0; i < ARRAY_SIZE(hnsx_all_ops); i++)
		ib_set_device_ops(ibdev, hnsx_all_ops[i]);
	offer_features(ibdev, &hdev->info);
	ibdev->ops.uverbs_abi_ver = hdev->bus->has_extensions ? HNSX_ABI_VERSION :
								HNSX_ABI_VERSION_OF_CARDS;

	err = hnsx_counters_init(hdev) ?: hnsx_debugfs_add(hdev);
	if (err)
		return err;
	return ib_device_set_netdev(ibdev, hdev->netdev, HNSX_PORT);
}
