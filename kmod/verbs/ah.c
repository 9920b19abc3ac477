// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Address handles. The device has no such object: each datagram's WQE carries its whole path. */
#include <rdma/ib_cache.h>

#include "verbs/verbs.h"

/* The core has resolved the destination's MAC, and has a GRH for every RoCE address. */
int hnsx_path_from_ah_attr(struct hnsx_path *path, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);

	memcpy(path->dgid, grh->dgid.raw, sizeof(path->dgid));
	memcpy(path->dmac, attr->roce.dmac, sizeof(path->dmac));
	/* UCX sets the bits above the label too. */
	path->flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK;
	path->sgid_index = grh->sgid_index;
	path->hop_limit = grh->hop_limit;
	path->traffic_class = grh->traffic_class;
	path->service_level = rdma_ah_get_sl(attr);
	path->roce_v1 = grh->sgid_attr->gid_type == IB_GID_TYPE_ROCE;
	return rdma_read_gid_l2_fields(grh->sgid_attr, &path->vlan, NULL) ?:
		       hnsx_path_resolve(to_hdev(grh->sgid_attr->device)->driver, path);
}

void hnsx_path_to_ah_attr(const struct hnsx_path *path, struct rdma_ah_attr *attr)
{
	attr->type = RDMA_AH_ATTR_TYPE_ROCE;
	rdma_ah_set_port_num(attr, HNSX_PORT);
	rdma_ah_set_sl(attr, path->service_level);
	rdma_ah_set_grh(attr, NULL, path->flow_label, path->sgid_index, path->hop_limit,
			path->traffic_class);
	memcpy(attr->grh.dgid.raw, path->dgid, sizeof(path->dgid));
	memcpy(attr->roce.dmac, path->dmac, sizeof(path->dmac));
}

/* For a kernel caller this does not sleep. */
static int hnsx_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			  struct ib_udata *udata)
{
	struct hnsx_ib_create_ah_resp response = {};
	struct hnsx_ib_ah *ah = to_hah(ibah);
	struct hnsx_path *path = &ah->path;
	int err;

	err = hnsx_read_request(udata, NULL, 0);
	if (err)
		return err;
	err = hnsx_check_source(init->ah_attr, hnsx_confinement(ibah->device, udata)) ?:
		      hnsx_path_from_ah_attr(path, init->ah_attr);
	if (err)
		return err;
	memcpy(response.dmac, path->dmac, sizeof(response.dmac));
	response.priority = path->service_level;
	return hnsx_write_response(udata, &response, sizeof(response)) ?:
		       hnsx_charge_user(udata, sizeof(*ah), &ah->charge);
}

static int hnsx_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	memset(attr, 0, sizeof(*attr));
	hnsx_path_to_ah_attr(&to_hah(ibah)->path, attr);
	return 0;
}

static int hnsx_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	hnsx_free(to_hah(ibah)->charge);
	return 0;
}

const struct ib_device_ops hnsx_ah_ops = {
	.create_ah = hnsx_create_ah,
	.create_user_ah = hnsx_create_ah,
	.destroy_ah = hnsx_destroy_ah,
	.query_ah = hnsx_query_ah,

	INIT_RDMA_OBJ_SIZE(ib_ah, hnsx_ib_ah, ibah),
};
