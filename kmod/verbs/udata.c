// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The copying of what providers send and get. Their structures grow only at the end, and zero in
 * a new field means "as before", so a provider may be older or newer than the driver. Both
 * functions do nothing for a kernel caller.
 */
#include <linux/uaccess.h>

#include "verbs/verbs.h"

/* Fields that the provider does not know read as zero; those that we do not know must be zero. */
int hnsx_read_request(struct ib_udata *udata, void *request, size_t size)
{
	int err;

	if (!udata)
		return 0;
	err = copy_struct_from_user(request, size, udata->inbuf, udata->inlen);
	return err == -E2BIG ? -EOPNOTSUPP : err;
}

/* Fields that the provider does not know are left out; those that we do not know are zeroed. */
int hnsx_write_response(struct ib_udata *udata, void *response, size_t size)
{
	if (!udata)
		return 0;
	if (udata->outlen > size && clear_user(udata->outbuf + size, udata->outlen - size))
		return -EFAULT;
	return ib_copy_to_udata(udata, response, min(size, udata->outlen));
}
