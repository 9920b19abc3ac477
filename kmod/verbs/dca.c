// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The uverbs object and methods of Dynamic Context Attachment; hnsx-abi.h describes them. */
#include <rdma/uverbs_std_types.h>

#include "verbs/verbs.h"

#define UVERBS_MODULE_NAME hnsx
#include <rdma/uverbs_named_ioctl.h>

struct chunk {
	struct hnsx_dca_chunk *driver;
	struct hnsx_ib_user *user;
};

/* Handles belong to one open file, so this is never another user's QP, unless an XRC target. */
static struct hnsx_qp *qp_of(struct uverbs_attr_bundle *attrs, u16 id)
{
	struct ib_qp *ibqp = uverbs_attr_get_obj(attrs, id);

	return to_hqp(ibqp->real_qp)->driver;
}

static int read_parts(u32 *parts, struct uverbs_attr_bundle *attrs, u16 id)
{
	*parts = HNSX_DCA_WHOLE;
	return uverbs_attr_is_valid(attrs, id) ? uverbs_copy_from(parts, attrs, id) : 0;
}

static void free_chunk(struct chunk *chunk)
{
	hnsx_put_user(chunk->user);
	kfree(chunk);
}

static int UVERBS_HANDLER(HNSX_IB_METHOD_DCA_MEM_REG)(struct uverbs_attr_bundle *attrs)
{
	struct ib_uobject *uobj = uverbs_attr_get_uobject(attrs, HNSX_IB_ATTR_DCA_MEM_REG_HANDLE);
	u32 length, importer = 0;
	struct chunk *chunk;
	u64 address, key;
	int err;

	err = uverbs_copy_from(&length, attrs, HNSX_IB_ATTR_DCA_MEM_REG_LEN);
	if (err)
		return err;
	err = uverbs_copy_from(&address, attrs, HNSX_IB_ATTR_DCA_MEM_REG_ADDR);
	if (err)
		return err;
	err = uverbs_copy_from(&key, attrs, HNSX_IB_ATTR_DCA_MEM_REG_KEY);
	if (err)
		return err;
	err = uverbs_copy_from(&importer, attrs, HNSX_IB_ATTR_DCA_MEM_REG_IMPORTER);
	if (IS_UVERBS_COPY_ERR(err))
		return err;

	chunk = kzalloc(sizeof(*chunk), HNSX_GFP);
	if (!chunk)
		return -ENOMEM;
	err = hnsx_get_user(to_hucontext(uobj->context), importer, &chunk->user) ?:
		      hnsx_dca_register(chunk->user->driver, address, length, key, &chunk->driver);
	if (err) {
		free_chunk(chunk);
		return err;
	}
	uobj->object = chunk;
	uverbs_finalize_uobj_create(attrs, HNSX_IB_ATTR_DCA_MEM_REG_HANDLE);
	return 0;
}

/* When a file closes, the core comes back to a chunk that was in use once the QPs have gone. */
static int hnsx_dca_free(struct ib_uobject *uobj, enum rdma_remove_reason why,
			 struct uverbs_attr_bundle *attrs)
{
	struct chunk *chunk = uobj->object;
	int err = hnsx_dca_deregister(chunk->driver);

	if (!err)
		free_chunk(chunk);
	return err;
}

static int UVERBS_HANDLER(HNSX_IB_METHOD_DCA_MEM_SHRINK)(struct uverbs_attr_bundle *attrs)
{
	struct chunk *any = uverbs_attr_get_obj(attrs, HNSX_IB_ATTR_DCA_MEM_SHRINK_HANDLE);
	u64 reserved, key;
	u32 retired;
	int err;

	err = uverbs_copy_from(&reserved, attrs, HNSX_IB_ATTR_DCA_MEM_SHRINK_RESERVED_SIZE);
	if (err)
		return err;
	retired = hnsx_dca_shrink(any->driver, reserved, &key);
	err = uverbs_copy_to(attrs, HNSX_IB_ATTR_DCA_MEM_SHRINK_OUT_FREE_KEY, &key, sizeof(key));
	if (err)
		return err;
	return uverbs_copy_to(attrs, HNSX_IB_ATTR_DCA_MEM_SHRINK_OUT_FREE_MEMS, &retired,
			      sizeof(retired));
}

static int UVERBS_HANDLER(HNSX_IB_METHOD_DCA_MEM_ATTACH)(struct uverbs_attr_bundle *attrs)
{
	struct hnsx_qp *qp = qp_of(attrs, HNSX_IB_ATTR_DCA_MEM_ATTACH_HANDLE);
	struct hnsx_dca_attached attached;
	struct hnsx_dca_request request;
	int err;

	err = uverbs_copy_from(&request.sq_offset, attrs, HNSX_IB_ATTR_DCA_MEM_ATTACH_SQ_OFFSET);
	if (err)
		return err;
	err = uverbs_copy_from(&request.sge_offset, attrs, HNSX_IB_ATTR_DCA_MEM_ATTACH_SGE_OFFSET);
	if (err)
		return err;
	err = uverbs_copy_from(&request.rq_offset, attrs, HNSX_IB_ATTR_DCA_MEM_ATTACH_RQ_OFFSET);
	if (err)
		return err;
	err = read_parts(&request.parts, attrs, HNSX_IB_ATTR_DCA_MEM_ATTACH_PARTS);
	if (err)
		return err;
	err = hnsx_dca_attach(qp, &request, &attached);
	if (err)
		return err;
	err = uverbs_copy_to(attrs, HNSX_IB_ATTR_DCA_MEM_ATTACH_OUT_ALLOC_FLAGS, &attached.flags,
			     sizeof(attached.flags));
	if (err)
		return err;
	return uverbs_copy_to(attrs, HNSX_IB_ATTR_DCA_MEM_ATTACH_OUT_ALLOC_PAGES, &attached.pages,
			      sizeof(attached.pages));
}

static int UVERBS_HANDLER(HNSX_IB_METHOD_DCA_MEM_DETACH)(struct uverbs_attr_bundle *attrs)
{
	u32 sq_index, parts;
	int err;

	err = uverbs_copy_from(&sq_index, attrs, HNSX_IB_ATTR_DCA_MEM_DETACH_SQ_INDEX);
	if (err)
		return err;
	err = read_parts(&parts, attrs, HNSX_IB_ATTR_DCA_MEM_DETACH_PARTS);
	if (err)
		return err;
	return hnsx_dca_detach(qp_of(attrs, HNSX_IB_ATTR_DCA_MEM_DETACH_HANDLE), parts, sq_index);
}

static int UVERBS_HANDLER(HNSX_IB_METHOD_DCA_MEM_QUERY)(struct uverbs_attr_bundle *attrs)
{
	struct hnsx_dca_run run;
	u32 page;
	int err;

	err = uverbs_copy_from(&page, attrs, HNSX_IB_ATTR_DCA_MEM_QUERY_PAGE_INDEX);
	if (err)
		return err;
	err = hnsx_dca_query(qp_of(attrs, HNSX_IB_ATTR_DCA_MEM_QUERY_HANDLE), page, &run);
	if (err)
		return err;
	err = uverbs_copy_to(attrs, HNSX_IB_ATTR_DCA_MEM_QUERY_OUT_KEY, &run.key, sizeof(run.key));
	if (err)
		return err;
	err = uverbs_copy_to(attrs, HNSX_IB_ATTR_DCA_MEM_QUERY_OUT_OFFSET, &run.offset,
			     sizeof(run.offset));
	if (err)
		return err;
	return uverbs_copy_to(attrs, HNSX_IB_ATTR_DCA_MEM_QUERY_OUT_PAGE_COUNT, &run.pages,
			      sizeof(run.pages));
}

DECLARE_UVERBS_NAMED_METHOD(
	HNSX_IB_METHOD_DCA_MEM_REG,
	UVERBS_ATTR_IDR(HNSX_IB_ATTR_DCA_MEM_REG_HANDLE, HNSX_IB_OBJECT_DCA_MEM, UVERBS_ACCESS_NEW,
			UA_MANDATORY),
	UVERBS_ATTR_PTR_IN(HNSX_IB_ATTR_DCA_MEM_REG_LEN, UVERBS_ATTR_TYPE(u32), UA_MANDATORY),
	UVERBS_ATTR_PTR_IN(HNSX_IB_ATTR_DCA_MEM_REG_ADDR, UVERBS_ATTR_TYPE(u64), UA_MANDATORY),
	UVERBS_ATTR_PTR_IN(HNSX_IB_ATTR_DCA_MEM_REG_KEY, UVERBS_ATTR_TYPE(u64), UA_MANDATORY),
	UVERBS_ATTR_PTR_IN(HNSX_IB_ATTR_DCA_MEM_REG_IMPORTER, UVERBS_ATTR_TYPE(u32), UA_OPTIONAL));

DECLARE_UVERBS_NAMED_METHOD_DESTROY(HNSX_IB_METHOD_DCA_MEM_DEREG,
				    UVERBS_ATTR_IDR(HNSX_IB_ATTR_DCA_MEM_DEREG_HANDLE,
						    HNSX_IB_OBJECT_DCA_MEM, UVERBS_ACCESS_DESTROY,
						    UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD(HNSX_IB_METHOD_DCA_MEM_SHRINK,
			    UVERBS_ATTR_IDR(HNSX_IB_ATTR_DCA_MEM_SHRINK_HANDLE,
					    HNSX_IB_OBJECT_DCA_MEM, UVERBS_ACCESS_READ,
					    UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(HNSX_IB_ATTR_DCA_MEM_SHRINK_RESERVED_SIZE,
					       UVERBS_ATTR_TYPE(u64), UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(HNSX_IB_ATTR_DCA_MEM_SHRINK_OUT_FREE_KEY,
						UVERBS_ATTR_TYPE(u64), UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(HNSX_IB_ATTR_DCA_MEM_SHRINK_OUT_FREE_MEMS,
						UVERBS_ATTR_TYPE(u32), UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD(HNSX_IB_METHOD_DCA_MEM_ATTACH,
			    UVERBS_ATTR_IDR(HNSX_IB_ATTR_DCA_MEM_ATTACH_HANDLE, UVERBS_OBJECT_QP,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(HNSX_IB_ATTR_DCA_MEM_ATTACH_SQ_OFFSET,
					       UVERBS_ATTR_TYPE(u32), UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(HNSX_IB_ATTR_DCA_MEM_ATTACH_SGE_OFFSET,
					       UVERBS_ATTR_TYPE(u32), UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(HNSX_IB_ATTR_DCA_MEM_ATTACH_RQ_OFFSET,
					       UVERBS_ATTR_TYPE(u32), UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(HNSX_IB_ATTR_DCA_MEM_ATTACH_OUT_ALLOC_FLAGS,
						UVERBS_ATTR_TYPE(u32), UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(HNSX_IB_ATTR_DCA_MEM_ATTACH_OUT_ALLOC_PAGES,
						UVERBS_ATTR_TYPE(u32), UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(HNSX_IB_ATTR_DCA_MEM_ATTACH_PARTS,
					       UVERBS_ATTR_TYPE(u32), UA_OPTIONAL));

DECLARE_UVERBS_NAMED_METHOD(HNSX_IB_METHOD_DCA_MEM_DETACH,
			    UVERBS_ATTR_IDR(HNSX_IB_ATTR_DCA_MEM_DETACH_HANDLE, UVERBS_OBJECT_QP,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(HNSX_IB_ATTR_DCA_MEM_DETACH_SQ_INDEX,
					       UVERBS_ATTR_TYPE(u32), UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(HNSX_IB_ATTR_DCA_MEM_DETACH_PARTS,
					       UVERBS_ATTR_TYPE(u32), UA_OPTIONAL));

DECLARE_UVERBS_NAMED_METHOD(HNSX_IB_METHOD_DCA_MEM_QUERY,
			    UVERBS_ATTR_IDR(HNSX_IB_ATTR_DCA_MEM_QUERY_HANDLE, UVERBS_OBJECT_QP,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(HNSX_IB_ATTR_DCA_MEM_QUERY_PAGE_INDEX,
					       UVERBS_ATTR_TYPE(u32), UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(HNSX_IB_ATTR_DCA_MEM_QUERY_OUT_KEY,
						UVERBS_ATTR_TYPE(u64), UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(HNSX_IB_ATTR_DCA_MEM_QUERY_OUT_OFFSET,
						UVERBS_ATTR_TYPE(u32), UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(HNSX_IB_ATTR_DCA_MEM_QUERY_OUT_PAGE_COUNT,
						UVERBS_ATTR_TYPE(u32), UA_MANDATORY));

DECLARE_UVERBS_NAMED_OBJECT(HNSX_IB_OBJECT_DCA_MEM, UVERBS_TYPE_ALLOC_IDR(hnsx_dca_free),
			    &UVERBS_METHOD(HNSX_IB_METHOD_DCA_MEM_REG),
			    &UVERBS_METHOD(HNSX_IB_METHOD_DCA_MEM_DEREG),
			    &UVERBS_METHOD(HNSX_IB_METHOD_DCA_MEM_SHRINK),
			    &UVERBS_METHOD(HNSX_IB_METHOD_DCA_MEM_ATTACH),
			    &UVERBS_METHOD(HNSX_IB_METHOD_DCA_MEM_DETACH),
			    &UVERBS_METHOD(HNSX_IB_METHOD_DCA_MEM_QUERY));

static bool has_dca(struct ib_device *ibdev)
{
	return to_hdev(ibdev)->info.dca;
}

const struct uapi_definition hnsx_dca_definitions[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(HNSX_IB_OBJECT_DCA_MEM, UAPI_DEF_IS_OBJ_SUPPORTED(has_dca)),
	{},
};
