/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Every difference between the supported kernels. For C files only. */
#ifndef HNSX_OS_COMPAT_H
#define HNSX_OS_COMPAT_H

#include <linux/version.h>
#include <rdma/ib_umem.h>
#include <rdma/uverbs_ioctl.h>

/* There spinlocks sleep, and the engine's poller takes them with preemption off. */
#ifdef CONFIG_PREEMPT_RT
#error "hnsx does not support PREEMPT_RT kernels"
#endif

/* The DMA block iterators moved here within both stable series; Kbuild looks for the file. */
#ifdef HNSX_HAVE_RDMA_ITER_H
#include <rdma/iter.h>
#endif

#if KERNEL_VERSION(6, 11, 0) <= LINUX_VERSION_CODE
#define hnsx_create_cq_args uverbs_attr_bundle
#else
#define hnsx_create_cq_args ib_udata
#endif

/* NULL for a kernel CQ. */
static inline struct ib_udata *hnsx_create_cq_udata(struct hnsx_create_cq_args *args)
{
#if KERNEL_VERSION(6, 11, 0) <= LINUX_VERSION_CODE
	return args ? &args->driver_udata : NULL;
#else
	return args;
#endif
}

#if KERNEL_VERSION(6, 7, 0) <= LINUX_VERSION_CODE
#define HNSX_HAVE_SRQ_RESTRACK
#endif

/* Older kernels take users' mappings back only when the device is unregistered. */
static inline void hnsx_revoke_user_mappings(struct ib_device *ibdev)
{
#if KERNEL_VERSION(6, 12, 2) <= LINUX_VERSION_CODE
	rdma_user_mmap_disassociate(ibdev);
#endif
}

#define HNSX_CORE_PACES_MADS (KERNEL_VERSION(6, 17, 0) <= LINUX_VERSION_CODE)

#endif /* HNSX_OS_COMPAT_H */
