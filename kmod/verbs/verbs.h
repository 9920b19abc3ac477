/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The verbs objects, each of which wraps the driver's, and what the files of the glue share. */
#ifndef HNSX_VERBS_VERBS_H
#define HNSX_VERBS_VERBS_H

#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#include "driver/api.h"
#include "os/memory.h"

#define HNSX_PORT 1

struct hnsx_ib_device {
	struct ib_device ibdev;
	struct hnsx_device *driver;
	struct hnsx_device_info info;
	struct hnsx_bus *bus;
	const struct hnsx_bus_ops *bus_ops; /* still known once the bus is released */
	struct net_device *netdev;
	struct list_head node; /* in the list of registered devices */
	bool stopping; /* it was halted, or its driver and bus are going */
	struct rdma_stat_desc *counters;
	struct hnsx_debugfs *debugfs;

	struct mutex doorbells_lock; /* guards the list; nests inside mmap_lock */
	struct list_head doorbell_users; /* the contexts that have mapped registers */

	struct work_struct rescan;
	struct notifier_block ipv4_notifier, ipv6_notifier; /* for a netdev that is not Ethernet */
	bool has_refused_gid; /* since the last rescan; under the lock of the core's GID table */

	/* Written under the RTNL. */
	bool netdev_unregistered;
	bool link_up;
	u32 times_downed;
	u32 link_speed; /* Mb/s, or 0 if the netdev does not say */
};

/* The process that opened a context, or one that imported it. Its queues and chunks hold it. */
struct hnsx_ib_user {
	struct kref holders;
	struct hnsx_user *driver;
};

struct hnsx_ib_ucontext {
	struct ib_ucontext ibucontext;
	struct xarray users; /* the importers, after the opener at 0 */
	struct list_head node; /* in doorbell_users */
	struct address_space *mapping; /* of the context's file, which outlives it */
};

struct hnsx_ib_pd {
	struct ib_pd ibpd;
	struct hnsx_pd *driver;
	void *charge;
};

struct hnsx_ib_xrcd {
	struct ib_xrcd ibxrcd;
	struct hnsx_xrcd *driver;
	void *charge;
};

struct hnsx_ib_mw {
	struct ib_mw ibmw;
	struct hnsx_window *driver;
};

struct hnsx_ib_ah {
	struct ib_ah ibah;
	struct hnsx_path path;
	void *charge;
};

struct hnsx_ib_mr {
	struct ib_mr ibmr;
	struct hnsx_mr *driver;
};

struct hnsx_ib_cq {
	struct ib_cq ibcq;
	struct hnsx_cq *driver;
	struct hnsx_ib_user *user; /* NULL for a kernel CQ */
	u32 cqn;
};

struct hnsx_ib_srq {
	struct ib_srq ibsrq;
	struct hnsx_srq *driver;
	struct hnsx_ib_user *user; /* NULL for a kernel SRQ */
	u32 srqn;
};

struct hnsx_ib_qp {
	struct ib_qp ibqp;
	struct hnsx_qp *driver;
	struct hnsx_ib_user *user; /* NULL for a kernel QP */
	struct rdma_user_mmap_entry *dwqe; /* NULL if it has no page for direct WQEs */
	struct hnsx_qp_sizes sizes;
	u64 netns; /* from hnsx_confinement() */
	bool signal_all;
};

#define to_hdev(ptr) container_of(ptr, struct hnsx_ib_device, ibdev)
#define to_hucontext(ptr) container_of(ptr, struct hnsx_ib_ucontext, ibucontext)
#define to_hpd(ptr) container_of(ptr, struct hnsx_ib_pd, ibpd)
#define to_hxrcd(ptr) container_of(ptr, struct hnsx_ib_xrcd, ibxrcd)
#define to_hmw(ptr) container_of(ptr, struct hnsx_ib_mw, ibmw)
#define to_hah(ptr) container_of(ptr, struct hnsx_ib_ah, ibah)
#define to_hmr(ptr) container_of(ptr, struct hnsx_ib_mr, ibmr)
#define to_hcq(ptr) container_of(ptr, struct hnsx_ib_cq, ibcq)
#define to_hsrq(ptr) container_of(ptr, struct hnsx_ib_srq, ibsrq)
#define to_hqp(ptr) container_of(ptr, struct hnsx_ib_qp, ibqp)

/* In shared mode this is the initial namespace. */
static inline struct net *hnsx_home_of(struct ib_device *ibdev)
{
	return read_pnet(&ibdev->coredev.rdma_net);
}

/* For the numbers that pass between the core and the driver untranslated. */
#define HNSX_SAME(name) static_assert((int)HNSX_##name == (int)IB_##name)

/* Each file contributes the operations on its own kind of object. */
extern const struct ib_device_ops hnsx_ah_ops;
extern const struct ib_device_ops hnsx_cq_ops;
extern const struct ib_device_ops hnsx_gid_ops;
extern const struct ib_device_ops hnsx_mmap_ops;
extern const struct ib_device_ops hnsx_mr_ops;
extern const struct ib_device_ops hnsx_pd_ops;
extern const struct ib_device_ops hnsx_port_ops;
extern const struct ib_device_ops hnsx_post_ops;
extern const struct ib_device_ops hnsx_qp_ops;
extern const struct ib_device_ops hnsx_restrack_ops;
extern const struct ib_device_ops hnsx_srq_ops;
extern const struct ib_device_ops hnsx_sysfs_ops;
extern const struct ib_device_ops hnsx_ucontext_ops;

/* These are for devices that have the feature. */
extern const struct ib_device_ops hnsx_dmabuf_ops;
extern const struct ib_device_ops hnsx_integrity_ops;
extern const struct ib_device_ops hnsx_multicast_ops;
extern const struct ib_device_ops hnsx_paging_ops;
extern const struct ib_device_ops hnsx_rereg_ops;
extern const struct ib_device_ops hnsx_resize_ops;
extern const struct ib_device_ops hnsx_window_ops;
extern const struct ib_device_ops hnsx_xrcd_ops;

/* ah.c */
int hnsx_path_from_ah_attr(struct hnsx_path *path, const struct rdma_ah_attr *attr);
void hnsx_path_to_ah_attr(const struct hnsx_path *path, struct rdma_ah_attr *attr);

/* charge.c */
int hnsx_charge_user(struct ib_udata *udata, size_t size, void **charge);

/* counters.c */
int hnsx_counters_init(struct hnsx_ib_device *hdev);

/* dca.c */
extern const struct uapi_definition hnsx_dca_definitions[];

/* debugfs.c */
void hnsx_debugfs_init(void);
void hnsx_debugfs_exit(void);
int hnsx_debugfs_add(struct hnsx_ib_device *hdev);
void hnsx_debugfs_remove(struct hnsx_ib_device *hdev);

/* device.c */
int hnsx_ib_device_init(struct hnsx_ib_device *hdev);

/* gid.c */
/* Any context. */
u16 hnsx_vlan_of_gid(struct hnsx_ib_device *hdev, u32 index);
bool hnsx_is_own_address(struct hnsx_ib_device *hdev, const struct ib_global_route *grh);
/* The cookie of the only namespace whose addresses the caller may use, or 0 for any. */
u64 hnsx_confinement(struct ib_device *ibdev, const struct ib_udata *udata);
int hnsx_check_source(const struct rdma_ah_attr *path, u64 netns);

/* event.c */
void hnsx_notify(void *owner, enum hnsx_event event);

/* failures.c */
extern const struct uapi_definition hnsx_failure_definitions[];

/* import.c */
extern const struct uapi_definition hnsx_import_definitions[];

/* integrity.c */
void hnsx_signature_of(const struct ib_mr *ibmr, struct hnsx_signature *signature);

/* mmap.c */
int hnsx_offer_dwqe_page(struct hnsx_ib_qp *qp, struct ib_udata *udata,
			 struct hnsx_ib_create_qp_resp *response);
void hnsx_revoke_doorbells(struct hnsx_ib_device *hdev);

/* mr.c; destroys @driver if it fails */
struct ib_mr *hnsx_wrap_mr(struct hnsx_mr *driver);

/* port.c; the first two need the RTNL */
int hnsx_port_set_mac(struct hnsx_ib_device *hdev);
void hnsx_port_follow_link(struct hnsx_ib_device *hdev);
/* In Mb/s; 0 while the link is down. */
u32 hnsx_port_speed(const struct hnsx_ib_device *hdev);
enum ib_mtu hnsx_port_largest_mtu(struct hnsx_ib_device *hdev, const struct rdma_ah_attr *path);

/* rescan.c */
void hnsx_rescan_soon(struct hnsx_ib_device *hdev);
/* Not under the RTNL. */
void hnsx_rescan_start(struct hnsx_ib_device *hdev);
void hnsx_rescan_stop(struct hnsx_ib_device *hdev);

/* slots.c */
extern const struct uapi_definition hnsx_slot_definitions[];

/* udata.c */
int hnsx_read_request(struct ib_udata *udata, void *request, size_t size);
int hnsx_write_response(struct ib_udata *udata, void *response, size_t size);

/* user.c */
int hnsx_add_user(struct hnsx_ib_ucontext *context, struct ib_udata *udata);
int hnsx_remove_user(struct hnsx_ib_ucontext *context, u32 importer);
void hnsx_remove_users(struct hnsx_ib_ucontext *context);
/* With no @context, the caller is the kernel, and its user is NULL, which the next two take too. */
int hnsx_get_user(struct hnsx_ib_ucontext *context, u32 importer, struct hnsx_ib_user **user);
void hnsx_put_user(struct hnsx_ib_user *user);

static inline struct hnsx_user *hnsx_driver_of(const struct hnsx_ib_user *user)
{
	return user ? user->driver : NULL;
}

static inline struct hnsx_ib_ucontext *hnsx_context_of(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct hnsx_ib_ucontext, ibucontext);
}

#endif /* HNSX_VERBS_VERBS_H */
