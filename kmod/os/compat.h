/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Hides every difference between kernels that scripts/probes.c finds. For C files only. */
#ifndef HNSX_OS_COMPAT_H
#define HNSX_OS_COMPAT_H

#include <linux/dma-buf.h>
#include <linux/ethtool.h>
#include <linux/hrtimer.h>
#include <net/udp_tunnel.h>
#include <rdma/ib_umem.h>
#include <rdma/uverbs_ioctl.h>

#include "generated/kernel_features.h"

/* There spinlocks sleep, and the engine's poller takes them with preemption off. */
#ifdef CONFIG_PREEMPT_RT
#error "hnsx does not support PREEMPT_RT kernels"
#endif

#ifdef HNSX_HAVE_RDMA_ITER_H
#include <rdma/iter.h>
#endif

#ifdef HNSX_HAVE_COND_ACQUIRES_RESULT
#define hnsx_acquires_if_true(lock) __cond_acquires(true, lock)
#else
#define hnsx_acquires_if_true(lock) __cond_acquires(lock)
#endif

#ifndef HNSX_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *timer),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef HNSX_HAVE_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

/* hnsx_create_cq_udata() gives NULL for a kernel CQ. */
#ifdef HNSX_HAVE_CREATE_CQ_ATTRS
#define hnsx_create_cq_args uverbs_attr_bundle
static inline struct ib_udata *hnsx_create_cq_udata(struct uverbs_attr_bundle *args)
{
	return args ? &args->driver_udata : NULL;
}
#else
#define hnsx_create_cq_args ib_udata
#define hnsx_create_cq_udata(args) (args)
#endif

/* Without these, the core refuses the right itself. */
#ifndef HNSX_HAVE_FLUSH
#define IB_ACCESS_FLUSH_GLOBAL (1 << 8)
#define IB_DEVICE_FLUSH_GLOBAL 0
#endif

#ifndef HNSX_HAVE_DMABUF_VMAP_UNLOCKED
#define dma_buf_vmap_unlocked dma_buf_vmap
#define dma_buf_vunmap_unlocked dma_buf_vunmap
#endif

/* The last parameters of two operations. No handle can exist, since we do not allocate them. */
#ifdef HNSX_HAVE_DMA_HANDLES
#define HNSX_REG_MR_REST struct ib_dmah *handle, struct ib_udata *udata
#define HNSX_REG_DMABUF_REST struct ib_dmah *handle, struct uverbs_attr_bundle *attrs
#elif defined(HNSX_HAVE_DMABUF_MR_UDATA)
#define HNSX_REG_MR_REST struct ib_udata *udata
#define HNSX_REG_DMABUF_REST struct ib_udata *udata
#else
#define HNSX_REG_MR_REST struct ib_udata *udata
#define HNSX_REG_DMABUF_REST struct uverbs_attr_bundle *attrs
#endif

/* The last parameters of the operations that bind a QP to a counter, and unbind it. */
#ifdef HNSX_HAVE_COUNTER_PORT
#define HNSX_COUNTER_REST struct ib_qp *ibqp, u32 port
#else
#define HNSX_COUNTER_REST struct ib_qp *ibqp
#endif

#ifndef HNSX_HAVE_RESIZE_USER_CQ
#define resize_user_cq resize_cq
#endif

#ifdef HNSX_HAVE_UNSIGNED_CQ_DEPTH
#define hnsx_cq_depth unsigned int
#else
#define hnsx_cq_depth int
#endif

#ifdef HNSX_HAVE_TUNNEL_SETUP_SOCK
#define hnsx_tunnel_to_set_up(socket) ((socket)->sk)
#else
#define hnsx_tunnel_to_set_up(socket) (socket)
#endif

#ifdef HNSX_HAVE_TUNNEL_RELEASE_SOCK
#define hnsx_tunnel_to_release(socket) ((socket)->sk)
#else
#define hnsx_tunnel_to_release(socket) (socket)
#endif

/* Reading a link's speed needs the netdev's own lock, which link notifiers hold, or the RTNL alone. */
#ifdef HNSX_HAVE_LOCKED_LINK_SETTINGS
#include <net/netdev_lock.h>
#define hnsx_lock_link netdev_lock_ops
#define hnsx_unlock_link netdev_unlock_ops
#else
#define hnsx_lock_link(netdev) ((void)(netdev))
#define hnsx_unlock_link(netdev) ((void)(netdev))
#define netif_get_link_ksettings __ethtool_get_link_ksettings
#endif

#endif /* HNSX_OS_COMPAT_H */
