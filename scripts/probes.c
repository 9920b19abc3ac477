// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What differs between kernels, since stable series and distributions backport at will. probes.mk
 * compiles this file once for each PROBE_NAME, and defines HNSX_HAVE_NAME if that succeeds.
 * kmod/os/compat.h hides the differences. The comments give mainline's first release with each.
 */
#include <linux/dma-buf.h>
#include <linux/ethtool.h>
#include <linux/hrtimer.h>
#include <net/udp_tunnel.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

#ifdef PROBE_RDMA_ITER_H /* also in later 6.1 and 6.12 */
#include <rdma/iter.h>
#endif

#ifdef PROBE_COND_ACQUIRES_RESULT /* 7.0 */
bool try_lock(spinlock_t *lock) __cond_acquires(true, lock);
#endif

static void __used probe(struct ib_device_ops *ops)
{
#ifdef PROBE_FLUSH /* 6.2 */
	(void)IB_ACCESS_FLUSH_GLOBAL;
#endif
#ifdef PROBE_DMABUF_VMAP_UNLOCKED /* 6.2 */
	dma_buf_vmap_unlocked(NULL, NULL);
#endif
#ifdef PROBE_SRQ_RESTRACK /* 6.7 */
	ops->fill_res_srq_entry_raw = NULL;
#endif
#ifdef PROBE_CREATE_CQ_ATTRS /* 6.11 */
	ops->create_cq(NULL, NULL, (struct uverbs_attr_bundle *)NULL);
#endif
#ifdef PROBE_DMABUF_MR_UDATA /* until 6.11 */
	ops->reg_user_mr_dmabuf(NULL, 0, 0, 0, 0, 0, (struct ib_udata *)NULL);
#endif
#ifdef PROBE_HRTIMER_SETUP /* 6.13 */
	hrtimer_setup(NULL, NULL, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
#endif
#ifdef PROBE_CORE_PORT_EVENTS /* 6.14 */
	ops->report_port_event = NULL;
#endif
#ifdef PROBE_DRIVER_COUNTERS /* 6.15 */
	ops->size_rdma_counter = 0;
#endif
#ifdef PROBE_COUNTER_PORT /* 6.15 */
	ops->counter_unbind_qp(NULL, 0);
#endif
#ifdef PROBE_DMA_HANDLES /* 6.17 */
	ops->reg_user_mr(NULL, 0, 0, 0, 0, (struct ib_dmah *)NULL, NULL);
#endif
#ifdef PROBE_RESIZE_USER_CQ /* 7.1 */
	ops->resize_user_cq = NULL;
#endif
#ifdef PROBE_UNSIGNED_CQ_DEPTH /* 7.1 */
	ops->resize_user_cq = (int (*)(struct ib_cq *, unsigned int, struct ib_udata *))NULL;
#endif
#ifdef PROBE_UMEM_GET_VA /* 7.2 */
	ib_umem_get_va(NULL, 0, 0, 0);
#endif
#ifdef PROBE_TUNNEL_SETUP_SOCK /* 7.2 */
	setup_udp_tunnel_sock(NULL, (struct sock *)NULL, NULL);
#endif
#ifdef PROBE_TUNNEL_RELEASE_SOCK /* 7.2 */
	udp_tunnel_sock_release((struct sock *)NULL);
#endif
#ifdef PROBE_LOCKED_LINK_SETTINGS /* by 7.2 */
	netif_get_link_ksettings(NULL, NULL);
#endif
}
