/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The driver, as the verbs glue sees it.
 *
 * An int is 0 or a negative errno. Calls may sleep unless they are marked "any context". Where
 * there is a @user, it is NULL for a kernel object, and the request and response are then unused.
 * Objects are destroyed before those that they were made from.
 */
#ifndef HNSX_DRIVER_API_H
#define HNSX_DRIVER_API_H

#include "bus/bus.h"
#include "driver/api_types.h"
#include "os/mirror.h"
#include "uapi/hnsx-abi.h"

HNSX_C_BEGIN

struct ib_device;
struct hnsx_device;
struct hnsx_user;
struct hnsx_qp;
struct hnsx_window;
struct hnsx_dca_chunk;

/*
 * @notify gets the owner of the object, or @ibdev for the device. It must not sleep.
 * @mad_window is read at each use: 0 is off, and below 0 leaves the size to the driver.
 */
int hnsx_device_start(struct hnsx_bus *bus, struct ib_device *ibdev,
		      void (*notify)(void *owner, enum hnsx_event event), const int *mad_window,
		      struct hnsx_device **device);
void hnsx_device_stop(struct hnsx_device *device);
/* The driver's share of hnsx_bus_halt(). It does not wait for the device. */
void hnsx_device_halt(struct hnsx_device *device);
void hnsx_device_get_info(struct hnsx_device *device, struct hnsx_device_info *info);
int hnsx_device_set_mac(struct hnsx_device *device, const u8 *mac);
/* Each time that the core is about to offer the device to its clients, in that namespace. */
int hnsx_device_set_home(struct hnsx_device *device, u64 netns);
/* For a device with timestamps. */
int hnsx_device_read_clock(struct hnsx_device *device, u64 *ticks);
/* A NULL @entry empties the slot. */
int hnsx_device_set_gid(struct hnsx_device *device, u32 index, const struct hnsx_gid_entry *entry);

/*
 * A QP counts in set 0 until it is given another, and some counters are in set 0 alone. @values has
 * room for all that hnsx_device_get_info() counts.
 */
int hnsx_counters_read(struct hnsx_device *device, u32 set, u64 *values);
const char *hnsx_counter_name(struct hnsx_device *device, u32 index);
bool hnsx_counter_is_of_qps(struct hnsx_device *device, u32 index);
int hnsx_counter_set_create(struct hnsx_device *device, u32 *set);
void hnsx_counter_set_destroy(struct hnsx_device *device, u32 set);
int hnsx_device_read_traffic(struct hnsx_device *device, enum hnsx_traffic kind, u64 *value);

/*
 * @failures has room for HNSX_MAX_FAILURES, and is never filled. Unless @netns is 0, those of other
 * namespaces are left out.
 */
int hnsx_device_read_failures(struct hnsx_device *device, u64 netns,
			      struct hnsx_ib_failure *failures, u32 *count);

/*
 * The parameters of a congestion algorithm are numbered from 0, and the first call gives NULL past
 * the last. The others take one that it has described, and a value within its range.
 */
const struct hnsx_parameter *hnsx_parameter_describe(struct hnsx_device *device,
						     enum hnsx_congestion algorithm, u32 index);
u32 hnsx_parameter_read(struct hnsx_device *device, enum hnsx_congestion algorithm, u32 index);
int hnsx_parameter_write(struct hnsx_device *device, enum hnsx_congestion algorithm, u32 index,
			 u32 value);

/*
 * Reads a context back from the device. It goes by number (an MR's is its
 * key), so it may race with the destruction of the object.
 */
int hnsx_device_read_context(struct hnsx_device *device, enum hnsx_context_kind kind, u32 number,
			     u8 context[HNSX_MAX_CONTEXT_SIZE], u32 *size);

int hnsx_user_open(struct hnsx_device *device, const struct hnsx_ib_alloc_ucontext *request,
		   struct hnsx_ib_alloc_ucontext_resp *response, struct hnsx_user **user);
void hnsx_user_close(struct hnsx_user *user);
/* The physical address of the page that the user may map, or 0. */
u64 hnsx_user_doorbell_page(struct hnsx_user *user);
/* Only for a device with doorbell slots. */
void hnsx_user_wake(struct hnsx_user *user);

int hnsx_pd_create(struct hnsx_device *device, struct hnsx_pd **pd);
void hnsx_pd_destroy(struct hnsx_pd *pd);
u32 hnsx_pd_number(struct hnsx_pd *pd);

int hnsx_xrcd_create(struct hnsx_device *device, struct hnsx_xrcd **xrcd);
void hnsx_xrcd_destroy(struct hnsx_xrcd *xrcd);

/* Any context. Checks the path, and may change its service level. */
int hnsx_path_resolve(struct hnsx_device *device, struct hnsx_path *path);

int hnsx_mr_create_dma(struct hnsx_pd *pd, u32 access, struct hnsx_mr **mr);
int hnsx_mr_create_user(struct hnsx_pd *pd, const struct hnsx_user_range *range, u32 access,
			struct hnsx_mr **mr);
int hnsx_mr_create_fast(struct hnsx_pd *pd, u32 max_pages, struct hnsx_mr **mr);
int hnsx_mr_create_integrity(struct hnsx_pd *pd, u32 data_extents, u32 tuple_extents,
			     struct hnsx_mr **mr);
/* What is NULL stays as it is, and so does the key. A failure of the device leaves it unusable. */
int hnsx_mr_reregister(struct hnsx_mr *mr, struct hnsx_pd *pd, const struct hnsx_user_range *range,
		       const u32 *access);
/* Brings in pages of a region that is on demand. Without @wait, it only checks and begins. */
int hnsx_mr_prefetch(struct hnsx_pd *pd, const struct hnsx_sge *range, enum hnsx_fault_kind kind,
		     bool wait);
/* -EBUSY while a window is bound to it. */
int hnsx_mr_destroy(struct hnsx_mr *mr);
u32 hnsx_mr_key(struct hnsx_mr *mr);
/* Any context. These make the page list of the next fast registration. */
int hnsx_mr_begin_pages(struct hnsx_mr *mr, u64 page_size);
int hnsx_mr_add_page(struct hnsx_mr *mr, u64 dma);
/* Any context; integrity regions only. */
void hnsx_mr_begin_extents(struct hnsx_mr *mr);
int hnsx_mr_add_extent(struct hnsx_mr *mr, enum hnsx_pi_list list, u64 dma, u32 length);
bool hnsx_mr_take_pi_error(struct hnsx_mr *mr, struct hnsx_pi_error *error);

int hnsx_window_create(struct hnsx_pd *pd, bool type_2, struct hnsx_window **window);
void hnsx_window_destroy(struct hnsx_window *window);
u32 hnsx_window_key(struct hnsx_window *window);

int hnsx_cq_create(struct hnsx_device *device, struct hnsx_cq_init *init, struct hnsx_user *user,
		   const struct hnsx_ib_create_cq *request, struct hnsx_ib_create_cq_resp *response,
		   struct hnsx_cq **cq);
void hnsx_cq_destroy(struct hnsx_cq *cq);
/* Users' CQs only. */
int hnsx_cq_resize(struct hnsx_cq *cq, u32 depth, const struct hnsx_ib_resize_cq *request);
int hnsx_cq_moderate(struct hnsx_cq *cq, u16 count, u16 microseconds);
u32 hnsx_cq_number(struct hnsx_cq *cq);
/* Any context. True if a kernel CQ holds completions already. */
bool hnsx_cq_arm(struct hnsx_cq *cq, bool solicited_only);
/* Any context; kernel CQs only. */
u32 hnsx_cq_poll(struct hnsx_cq *cq, struct hnsx_wc *completions, u32 count);

int hnsx_srq_create(struct hnsx_srq_init *init, struct hnsx_user *user,
		    const struct hnsx_ib_create_srq *request,
		    struct hnsx_ib_create_srq_resp *response, struct hnsx_srq **srq);
void hnsx_srq_destroy(struct hnsx_srq *srq);
u32 hnsx_srq_number(struct hnsx_srq *srq);
/* Users' SRQs only, and only to make them deeper. */
int hnsx_srq_resize(struct hnsx_srq *srq, u32 depth, const struct hnsx_ib_resize_srq *request);
int hnsx_srq_set_limit(struct hnsx_srq *srq, u32 limit);
int hnsx_srq_query(struct hnsx_srq *srq, u32 *max_wr, u32 *max_sge, u32 *limit);

int hnsx_qp_create(struct hnsx_qp_init *init, struct hnsx_user *user,
		   const struct hnsx_ib_create_qp *request, struct hnsx_ib_create_qp_resp *response,
		   struct hnsx_qp **qp);
void hnsx_qp_destroy(struct hnsx_qp *qp);
u32 hnsx_qp_number(struct hnsx_qp *qp);
/* The physical address of the page for a user's direct WQEs, or 0. */
u64 hnsx_qp_dwqe_page(struct hnsx_qp *qp);
/* After the first call, the QP's number stays taken until the second, even if the QP has gone. */
void hnsx_qp_keep_number(struct hnsx_qp *qp);
void hnsx_device_release_qpn(struct hnsx_device *device, u32 qpn);
u8 hnsx_qp_state(struct hnsx_qp *qp);
/* The caller has checked the mask for a move from the state @from. */
int hnsx_qp_modify(struct hnsx_qp *qp, u8 from, const struct hnsx_qp_attr *attr);
int hnsx_qp_query(struct hnsx_qp *qp, struct hnsx_qp_attr *attr);
int hnsx_qp_read_status(struct hnsx_qp *qp, struct hnsx_qp_status *status);
int hnsx_qp_count_in(struct hnsx_qp *qp, u32 set);
int hnsx_qp_attach_group(struct hnsx_qp *qp, const u8 *gid);
int hnsx_qp_detach_group(struct hnsx_qp *qp, const u8 *gid);

int hnsx_dca_register(struct hnsx_user *user, u64 address, u32 length, u64 key,
		      struct hnsx_dca_chunk **chunk);
int hnsx_dca_deregister(struct hnsx_dca_chunk *chunk);
/* In the pool of @any. True if a chunk was retired; it is then the one named @key. */
bool hnsx_dca_shrink(struct hnsx_dca_chunk *any, u64 reserved, u64 *key);
int hnsx_dca_attach(struct hnsx_qp *qp, const struct hnsx_dca_request *request,
		    struct hnsx_dca_attached *attached);
int hnsx_dca_detach(struct hnsx_qp *qp, u32 parts, u32 sq_index);
int hnsx_dca_query(struct hnsx_qp *qp, u32 page, struct hnsx_dca_run *run);

/*
 * Any context; kernel queues only. These take requests from @next until it gives false or one is
 * refused, and ring once for those that were posted.
 */
typedef bool hnsx_next_send(void *cursor, struct hnsx_send_request *request);
typedef bool hnsx_next_recv(void *cursor, struct hnsx_recv_request *request);

int hnsx_qp_post_send(struct hnsx_qp *qp, hnsx_next_send *next, void *cursor);
int hnsx_qp_post_recv(struct hnsx_qp *qp, hnsx_next_recv *next, void *cursor);
int hnsx_srq_post_recv(struct hnsx_srq *srq, hnsx_next_recv *next, void *cursor);

HNSX_C_END

#endif /* HNSX_DRIVER_API_H */
