// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory regions with T10 protection information. */
#include "verbs/verbs.h"

static_assert((int)HNSX_PI_BAD_GUARD == IB_SIG_BAD_GUARD &&
	      (int)HNSX_PI_BAD_REFTAG == IB_SIG_BAD_REFTAG &&
	      (int)HNSX_PI_BAD_APPTAG == IB_SIG_BAD_APPTAG);

static struct hnsx_pi_domain to_domain(const struct ib_sig_domain *domain)
{
	const struct ib_t10_dif_domain *dif = &domain->sig.dif;

	return (struct hnsx_pi_domain){
		.has_tuples = domain->sig_type == IB_SIG_TYPE_T10_DIF,
		.ip_guard = dif->bg_type == IB_T10DIF_CSUM,
		.ref_remap = dif->ref_remap,
		.app_escape = dif->app_escape,
		.ref_escape = dif->ref_escape,
		.block_size = dif->pi_interval,
		.guard_seed = dif->bg,
		.app_tag = dif->app_tag,
		.app_mask = dif->apptag_check_mask,
		.ref_tag = dif->ref_tag,
	};
}

/* At post time: some consumers fill the attributes in only after they have mapped the lists. */
void hnsx_signature_of(const struct ib_mr *ibmr, struct hnsx_signature *signature)
{
	if (ibmr->type != IB_MR_TYPE_INTEGRITY)
		return;
	signature->memory = to_domain(&ibmr->sig_attrs->mem);
	signature->wire = to_domain(&ibmr->sig_attrs->wire);
	signature->check_mask = ibmr->sig_attrs->check_mask;
}

static struct ib_mr *hnsx_alloc_mr_integrity(struct ib_pd *ibpd, u32 data_entries,
					     u32 tuple_entries)
{
	struct hnsx_mr *mr;
	int err;

	err = hnsx_mr_create_integrity(to_hpd(ibpd)->driver, data_entries, tuple_entries, &mr);
	return err ? ERR_PTR(err) : hnsx_wrap_mr(mr);
}

/* Maps all of a list or fails, and adds its length to the region's. */
static int map_list(struct ib_mr *ibmr, enum hnsx_pi_list list, struct scatterlist *first,
		    int entries, unsigned int *offset)
{
	unsigned int skip = offset ? *offset : 0;
	struct scatterlist *sg;
	int err;
	int i;

	for_each_sg(first, sg, entries, i) {
		if (skip > sg_dma_len(sg))
			return -EINVAL;
		err = hnsx_mr_add_extent(to_hmr(ibmr)->driver, list, sg_dma_address(sg) + skip,
					 sg_dma_len(sg) - skip);
		if (err)
			return err;
		ibmr->length += sg_dma_len(sg) - skip;
		skip = 0;
	}
	if (offset)
		*offset = 0;
	return 0;
}

static int hnsx_map_mr_sg_pi(struct ib_mr *ibmr, struct scatterlist *data, int data_entries,
			     unsigned int *data_offset, struct scatterlist *tuples,
			     int tuple_entries, unsigned int *tuple_offset)
{
	u64 data_length;
	int err;

	hnsx_mr_begin_extents(to_hmr(ibmr)->driver);
	ibmr->iova = 0;
	ibmr->length = 0;
	err = map_list(ibmr, HNSX_PI_DATA, data, data_entries, data_offset);
	if (err)
		return err;
	data_length = ibmr->length;
	err = map_list(ibmr, HNSX_PI_TUPLES, tuples, tuple_entries, tuple_offset);
	ibmr->sig_attrs->meta_length = ibmr->length - data_length;
	return err;
}

static int hnsx_check_mr_status(struct ib_mr *ibmr, u32 check_mask, struct ib_mr_status *status)
{
	struct hnsx_pi_error error;

	if (check_mask & ~IB_MR_CHECK_SIG_STATUS || ibmr->type != IB_MR_TYPE_INTEGRITY)
		return -EINVAL;
	status->fail_status = 0;
	if (!check_mask || !hnsx_mr_take_pi_error(to_hmr(ibmr)->driver, &error))
		return 0;
	status->fail_status = IB_MR_CHECK_SIG_STATUS;
	status->sig_err = (struct ib_sig_err){
		.err_type = error.type,
		.expected = error.expected,
		.actual = error.actual,
		.sig_err_offset = error.offset,
		.key = error.key,
	};
	return 0;
}

const struct ib_device_ops hnsx_integrity_ops = {
	.alloc_mr_integrity = hnsx_alloc_mr_integrity,
	.check_mr_status = hnsx_check_mr_status,
	.map_mr_sg_pi = hnsx_map_mr_sg_pi,
};
