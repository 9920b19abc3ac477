// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The copying of what providers send and get. */
#include "verbs/verbs.h"

/*
 * A request may be longer than ours if the rest is zero. This and hnsx_write_response() do
 * nothing for a kernel caller.
 */
int hnsx_read_request(struct ib_udata *udata, void *request, size_t size, size_t response_size)
{
	if (!udata)
		return 0;
	if (udata->inlen < size || udata->outlen < response_size)
		return -EINVAL;
	if (udata->inlen > size && !ib_is_udata_cleared(udata, size, udata->inlen - size))
		return -EOPNOTSUPP;
	return ib_copy_from_udata(request, udata, size);
}

int hnsx_write_response(struct ib_udata *udata, void *response, size_t size)
{
	return udata ? ib_copy_to_udata(udata, response, size) : 0;
}
