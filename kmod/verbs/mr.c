// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory regions. */
#include <linux/slab.h>

#include "os/compat.h"
#include "verbs/verbs.h"

HNSX_SAME(ACCESS_LOCAL_WRITE);
HNSX_SAME(ACCESS_REMOTE_WRITE);
HNSX_SAME(ACCESS_REMOTE_READ);
HNSX_SAME(ACCESS_REMOTE_ATOMIC);
HNSX_SAME(ACCESS_MW_BIND);
HNSX_SAME(ACCESS_ON_DEMAND);
HNSX_SAME(ACCESS_FLUSH_GLOBAL);
static_assert((int)HNSX_ACCESS_ZERO_BASED == (int)IB_ZERO_BASED);

/* Those that the device acts on, and those that a driver is free to ignore. */
#define HNSX_MR_ACCESS                                                                       \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ |            \
	 IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_MW_BIND | IB_ZERO_BASED | IB_ACCESS_ON_DEMAND | \
	 IB_ACCESS_FLUSH_GLOBAL | IB_ACCESS_HUGETLB | IB_ACCESS_OPTIONAL)

struct ib_mr *hnsx_wrap_mr(struct hnsx_mr *driver)
{
	struct hnsx_ib_mr *mr = kzalloc(sizeof(*mr), HNSX_GFP);

	if (!mr) {
		hnsx_mr_destroy(driver);
		return ERR_PTR(-ENOMEM);
	}
	mr->driver = driver;
	mr->ibmr.lkey = hnsx_mr_key(driver);
	mr->ibmr.rkey = mr->ibmr.lkey;
	return &mr->ibmr;
}

static struct ib_mr *hnsx_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct hnsx_mr *mr;
	int err;

	err = hnsx_mr_create_dma(to_hpd(ibpd)->driver, access, &mr);
	return err ? ERR_PTR(err) : hnsx_wrap_mr(mr);
}

static struct ib_mr *register_range(struct ib_pd *ibpd, const struct hnsx_user_range *range,
				    int access)
{
	struct hnsx_mr *mr;
	struct ib_mr *ibmr;
	int err;

	err = hnsx_mr_create_user(to_hpd(ibpd)->driver, range, access, &mr);
	ibmr = err ? ERR_PTR(err) : hnsx_wrap_mr(mr);
	/* An importer asks for these, and the core does not set them for a dma-buf. */
	if (!IS_ERR(ibmr)) {
		ibmr->iova = range->iova;
		ibmr->length = range->length;
	}
	return ibmr;
}

static struct ib_mr *hnsx_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova,
				      int access, HNSX_REG_MR_REST)
{
	const struct hnsx_user_range range = { start, length, iova };
	int err;

	if (access & ~HNSX_MR_ACCESS)
		return ERR_PTR(-EOPNOTSUPP);
	err = hnsx_read_request(udata, NULL, 0);
	return err ? ERR_PTR(err) : register_range(ibpd, &range, access);
}

static struct ib_mr *hnsx_reg_user_mr_dmabuf(struct ib_pd *ibpd, u64 offset, u64 length, u64 iova,
					     int fd, int access, HNSX_REG_DMABUF_REST)
{
	const struct hnsx_user_range range = { offset, length, iova, true, fd };

	if (access & ~HNSX_MR_ACCESS || access & IB_ACCESS_ON_DEMAND)
		return ERR_PTR(-EOPNOTSUPP);
	return register_range(ibpd, &range, access);
}

static int hnsx_advise_mr(struct ib_pd *ibpd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
			  struct ib_sge *ranges, u32 count, struct uverbs_attr_bundle *attrs)
{
	static const enum hnsx_fault_kind kinds[] = {
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH] = HNSX_FAULT_READ,
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE] = HNSX_FAULT_WRITE,
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT] = HNSX_FAULT_NONE,
	};
	int err = 0;
	u32 i;

	if (advice >= ARRAY_SIZE(kinds))
		return -EOPNOTSUPP;
	for (i = 0; i < count && !err; i++)
		err = hnsx_mr_prefetch(to_hpd(ibpd)->driver, (const struct hnsx_sge *)&ranges[i],
				       kinds[advice], flags & IB_UVERBS_ADVISE_MR_FLAG_FLUSH);
	return err;
}

/* NULL says that the region is still the same object. */
static struct ib_mr *hnsx_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length,
					u64 iova, int access, struct ib_pd *ibpd,
					struct ib_udata *udata)
{
	const struct hnsx_user_range range = { start, length, iova };
	const u32 rights = access;
	int err;

	if (flags & IB_MR_REREG_ACCESS && access & ~HNSX_MR_ACCESS)
		return ERR_PTR(-EOPNOTSUPP);
	err = hnsx_read_request(udata, NULL, 0);
	if (err)
		return ERR_PTR(err);

	err = hnsx_mr_reregister(to_hmr(ibmr)->driver,
				 flags & IB_MR_REREG_PD ? to_hpd(ibpd)->driver : NULL,
				 flags & IB_MR_REREG_TRANS ? &range : NULL,
				 flags & IB_MR_REREG_ACCESS ? &rights : NULL);
	return err ? ERR_PTR(err) : NULL;
}

static struct ib_mr *hnsx_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_pages)
{
	struct hnsx_mr *mr;
	int err;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	err = hnsx_mr_create_fast(to_hpd(ibpd)->driver, max_pages, &mr);
	return err ? ERR_PTR(err) : hnsx_wrap_mr(mr);
}

/* When a file closes, the core comes back to a busy region once the windows have gone. */
static int hnsx_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct hnsx_ib_mr *mr = to_hmr(ibmr);
	int err = hnsx_mr_destroy(mr->driver);

	if (!err)
		kfree(mr);
	return err;
}

static int add_page(struct ib_mr *ibmr, u64 dma)
{
	return hnsx_mr_add_page(to_hmr(ibmr)->driver, dma);
}

static int hnsx_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_nents,
			  unsigned int *sg_offset)
{
	int err = hnsx_mr_begin_pages(to_hmr(ibmr)->driver, ibmr->page_size);

	return err ?: ib_sg_to_pages(ibmr, sg, sg_nents, sg_offset, add_page);
}

const struct ib_device_ops hnsx_mr_ops = {
	.alloc_mr = hnsx_alloc_mr,
	.dereg_mr = hnsx_dereg_mr,
	.get_dma_mr = hnsx_get_dma_mr,
	.map_mr_sg = hnsx_map_mr_sg,
	.reg_user_mr = hnsx_reg_user_mr,
};

const struct ib_device_ops hnsx_rereg_ops = {
	.rereg_user_mr = hnsx_rereg_user_mr,
};

const struct ib_device_ops hnsx_dmabuf_ops = {
	.reg_user_mr_dmabuf = hnsx_reg_user_mr_dmabuf,
};

const struct ib_device_ops hnsx_paging_ops = {
	.advise_mr = hnsx_advise_mr,
};
