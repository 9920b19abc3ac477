// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The core allocates the memory of a verbs object, and charges no cgroup for it. Most objects need
 * more than that from the driver, which is charged. Those that need next to nothing would let a
 * user fill the kernel for free, and a module can charge a cgroup only by allocating.
 */
#include "verbs/verbs.h"

/*
 * Charges the user for an object of @size bytes and its handle, until hnsx_free(*charge). A kernel
 * caller is not charged, and does not sleep.
 */
int hnsx_charge_user(struct ib_udata *udata, size_t size, void **charge)
{
	if (!udata)
		return 0;
	*charge = hnsx_alloc(size + sizeof(struct ib_uobject));
	return *charge ? 0 : -ENOMEM;
}
