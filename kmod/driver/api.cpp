// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The C interface. Each handle is the base of the class that it stands for.
#include "driver/api.h"

#include "driver/mad/gate.hpp"
#include "driver/objects/failures.hpp"
#include "driver/objects/mr.hpp"
#include "driver/objects/qp.hpp"
#include "driver/objects/window.hpp"

using namespace hnsx;
using namespace hnsx::driver;

namespace {

Device& of(hnsx_device* device) { return *static_cast<Device*>(device); }
User& of(hnsx_user* user) { return *static_cast<User*>(user); }
Pd& of(hnsx_pd* pd) { return *static_cast<Pd*>(pd); }
Xrcd& of(hnsx_xrcd* xrcd) { return *static_cast<Xrcd*>(xrcd); }
Window& of(hnsx_window* window) { return *static_cast<Window*>(window); }
Mr& of(hnsx_mr* mr) { return *static_cast<Mr*>(mr); }
Cq& of(hnsx_cq* cq) { return *static_cast<Cq*>(cq); }
Srq& of(hnsx_srq* srq) { return *static_cast<Srq*>(srq); }
Qp& of(hnsx_qp* qp) { return *static_cast<Qp*>(qp); }
DcaChunk& of(hnsx_dca_chunk* chunk) { return *static_cast<DcaChunk*>(chunk); }

// Hands the object over if `step` succeeds on it. Otherwise its destructor undoes what was done.
template <class T, class Handle, class Step, class... Args>
int create(os::Box<T> object, Handle** handle, Step step, Args&&... args) {
  if (!object) return to_kernel(Errno::NoMemory);
  const Errno status = ((*object).*step)(std::forward<Args>(args)...);
  if (!failed(status)) *handle = object.release();
  return to_kernel(status);
}

template <class T, class Handle, class Init, class Request, class Response>
int create_queue(os::Box<T> queue, Handle** handle, Init& init, hnsx_user* user,
                 const Request* request, Response* response) {
  if (!user) return create(std::move(queue), handle, &T::create, init, nullptr);
  const typename T::UserCall call{of(user), *request, *response};
  return create(std::move(queue), handle, &T::create, init, &call);
}

template <class Handle>
void destroy(Handle* handle) {
  os::Delete{}(&of(handle));
}

template <class T>
int unpack(const Result<T>& result, T* value) {
  if (result) *value = *result;
  return to_kernel(result.error());
}

}  // namespace

int hnsx_device_start(hnsx_bus* bus, ib_device* ibdev, Notify notify, const int* mad_window,
                      hnsx_device** device) {
  return create(
      os::make<Device>(*bus, ibdev, notify, QpFilter::Factory{MadGate::create, mad_window}), device,
      &Device::start);
}

void hnsx_device_stop(hnsx_device* device) { destroy(device); }
void hnsx_device_halt(hnsx_device* device) { of(device).halt(); }

void hnsx_device_get_info(hnsx_device* device, hnsx_device_info* info) {
  *info = describe_device(of(device).caps());
}

int hnsx_device_set_mac(hnsx_device* device, const u8* mac) {
  Mac address;
  std::copy_n(mac, address.size(), address.begin());
  return to_kernel(of(device).set_mac(address));
}

int hnsx_device_set_home(hnsx_device* device, u64 netns) {
  return to_kernel(of(device).set_home(netns));
}

int hnsx_device_read_clock(hnsx_device* device, u64* ticks) {
  return unpack(of(device).read_clock(), ticks);
}

int hnsx_device_set_gid(hnsx_device* device, u32 index, const hnsx_gid_entry* entry) {
  constexpr hnsx_gid_entry kEmpty{.vlan = HNSX_NO_VLAN, .roce_v1 = true};
  return to_kernel(of(device).set_gid(index, entry ? *entry : kEmpty));
}

int hnsx_counters_read(hnsx_device* device, u32 set, u64* values) {
  return to_kernel(of(device).statistics.read(set, values));
}

const char* hnsx_counter_name(hnsx_device* device, u32 index) {
  return of(device).statistics.name(index);
}

bool hnsx_counter_is_of_qps(hnsx_device* device, u32 index) {
  return of(device).statistics.is_of_qps(index);
}

int hnsx_counter_set_create(hnsx_device* device, u32* set) {
  return unpack(of(device).statistics.create_set(), set);
}

void hnsx_counter_set_destroy(hnsx_device* device, u32 set) {
  of(device).statistics.destroy_set(set);
}

int hnsx_device_read_traffic(hnsx_device* device, hnsx_traffic kind, u64* value) {
  return unpack(of(device).statistics.read_traffic(kind), value);
}

int hnsx_device_read_failures(hnsx_device* device, u64 netns, hnsx_ib_failure* failures,
                              u32* count) {
  return unpack(read_failures(of(device), netns, {failures, HNSX_MAX_FAILURES}), count);
}

const hnsx_parameter* hnsx_parameter_describe(hnsx_device* device, hnsx_congestion algorithm,
                                              u32 index) {
  return of(device).tuning.describe(static_cast<hw::Congestion>(algorithm), index);
}

u32 hnsx_parameter_read(hnsx_device* device, hnsx_congestion algorithm, u32 index) {
  return of(device).tuning.read(static_cast<hw::Congestion>(algorithm), index);
}

int hnsx_parameter_write(hnsx_device* device, hnsx_congestion algorithm, u32 index, u32 value) {
  return to_kernel(of(device).tuning.write(static_cast<hw::Congestion>(algorithm), index, value));
}

int hnsx_device_read_context(hnsx_device* device, hnsx_context_kind kind, u32 number,
                             u8 context[HNSX_MAX_CONTEXT_SIZE], u32* size) {
  static_assert(sizeof(hw::Qpc) == HNSX_MAX_CONTEXT_SIZE);
  return unpack(of(device).read_context(kind, number, context), size);
}

int hnsx_user_open(hnsx_device* device, const hnsx_ib_alloc_ucontext* request,
                   hnsx_ib_alloc_ucontext_resp* response, hnsx_user** user) {
  return create(os::make<User>(of(device)), user, &User::open, *request, *response);
}

void hnsx_user_close(hnsx_user* user) { destroy(user); }
u64 hnsx_user_doorbell_page(hnsx_user* user) { return of(user).doorbell_page(); }
void hnsx_user_wake(hnsx_user* user) { of(user).wake(); }

int hnsx_pd_create(hnsx_device* device, hnsx_pd** pd) {
  return create(os::make<Pd>(of(device)), pd, &Pd::create);
}

void hnsx_pd_destroy(hnsx_pd* pd) { destroy(pd); }
u32 hnsx_pd_number(hnsx_pd* pd) { return of(pd).number(); }

int hnsx_xrcd_create(hnsx_device* device, hnsx_xrcd** xrcd) {
  return create(os::make<Xrcd>(of(device)), xrcd, &Xrcd::create);
}

void hnsx_xrcd_destroy(hnsx_xrcd* xrcd) { destroy(xrcd); }

int hnsx_path_resolve(hnsx_device* device, hnsx_path* path) {
  return to_kernel(of(device).resolve(*path));
}

int hnsx_mr_create_dma(hnsx_pd* pd, u32 access, hnsx_mr** mr) {
  return create(os::make<Mr>(of(pd)), mr, &Mr::create_dma, access);
}

int hnsx_mr_create_user(hnsx_pd* pd, const hnsx_user_range* range, u32 access, hnsx_mr** mr) {
  return create(os::make<Mr>(of(pd)), mr, &Mr::create_user, *range, access);
}

int hnsx_mr_create_fast(hnsx_pd* pd, u32 max_pages, hnsx_mr** mr) {
  return create(os::make<Mr>(of(pd)), mr, &Mr::create_fast, max_pages);
}

int hnsx_mr_create_integrity(hnsx_pd* pd, u32 data_extents, u32 tuple_extents, hnsx_mr** mr) {
  return create(os::make<Mr>(of(pd)), mr, &Mr::create_integrity, data_extents, tuple_extents);
}

int hnsx_mr_reregister(hnsx_mr* mr, hnsx_pd* pd, const hnsx_user_range* range, const u32* access) {
  return to_kernel(of(mr).reregister(pd ? &of(pd) : nullptr, range, access));
}

int hnsx_mr_prefetch(hnsx_pd* pd, const hnsx_sge* range, hnsx_fault_kind kind, bool wait) {
  return to_kernel(Mr::prefetch(of(pd), *range, kind, wait));
}

int hnsx_mr_destroy(hnsx_mr* mr) {
  if (of(mr).has_windows()) return to_kernel(Errno::Busy);
  destroy(mr);
  return 0;
}

u32 hnsx_mr_key(hnsx_mr* mr) { return of(mr).key(); }
int hnsx_mr_begin_pages(hnsx_mr* mr, u64 size) { return to_kernel(of(mr).begin_pages(size)); }
int hnsx_mr_add_page(hnsx_mr* mr, u64 dma) { return to_kernel(of(mr).add_page(dma)); }

void hnsx_mr_begin_extents(hnsx_mr* mr) { of(mr).integrity().clear(); }

int hnsx_mr_add_extent(hnsx_mr* mr, hnsx_pi_list list, u64 dma, u32 length) {
  return to_kernel(of(mr).integrity().add(list, dma, length));
}

bool hnsx_mr_take_pi_error(hnsx_mr* mr, hnsx_pi_error* error) {
  const std::optional taken = of(mr).integrity().take_error();
  if (taken) *error = *taken;
  return taken.has_value();
}

int hnsx_window_create(hnsx_pd* pd, bool type_2, hnsx_window** window) {
  return create(os::make<Window>(of(pd)), window, &Window::create, type_2);
}

void hnsx_window_destroy(hnsx_window* window) { destroy(window); }
u32 hnsx_window_key(hnsx_window* window) { return of(window).key(); }

int hnsx_cq_create(hnsx_device* device, hnsx_cq_init* init, hnsx_user* user,
                   const hnsx_ib_create_cq* request, hnsx_ib_create_cq_resp* response,
                   hnsx_cq** cq) {
  return create_queue(os::make<Cq>(of(device), init->owner), cq, *init, user, request, response);
}

int hnsx_cq_resize(hnsx_cq* cq, u32 depth, const hnsx_ib_resize_cq* request) {
  return to_kernel(of(cq).resize(depth, *request));
}

int hnsx_cq_moderate(hnsx_cq* cq, u16 count, u16 microseconds) {
  return to_kernel(of(cq).moderate(count, microseconds));
}

void hnsx_cq_destroy(hnsx_cq* cq) { destroy(cq); }
u32 hnsx_cq_number(hnsx_cq* cq) { return of(cq).number(); }
bool hnsx_cq_arm(hnsx_cq* cq, bool solicited_only) { return of(cq).arm(solicited_only); }
u32 hnsx_cq_poll(hnsx_cq* cq, hnsx_wc* wcs, u32 count) { return of(cq).poll({wcs, count}); }

int hnsx_srq_create(hnsx_srq_init* init, hnsx_user* user, const hnsx_ib_create_srq* request,
                    hnsx_ib_create_srq_resp* response, hnsx_srq** srq) {
  return create_queue(os::make<Srq>(of(init->pd), init->owner), srq, *init, user, request,
                      response);
}

void hnsx_srq_destroy(hnsx_srq* srq) { destroy(srq); }
u32 hnsx_srq_number(hnsx_srq* srq) { return of(srq).number(); }
int hnsx_srq_set_limit(hnsx_srq* srq, u32 limit) { return to_kernel(of(srq).set_limit(limit)); }

int hnsx_srq_resize(hnsx_srq* srq, u32 depth, const hnsx_ib_resize_srq* request) {
  return to_kernel(of(srq).resize(depth, *request));
}

int hnsx_srq_query(hnsx_srq* srq, u32* max_wr, u32* max_sge, u32* limit) {
  *max_wr = of(srq).depth();
  *max_sge = of(srq).max_sge();
  return unpack(of(srq).limit(), limit);
}

int hnsx_srq_post_recv(hnsx_srq* srq, hnsx_next_recv* next, void* cursor) {
  return to_kernel(of(srq).post({next, cursor}));
}

int hnsx_qp_create(hnsx_qp_init* init, hnsx_user* user, const hnsx_ib_create_qp* request,
                   hnsx_ib_create_qp_resp* response, hnsx_qp** qp) {
  return create_queue(os::make<Qp>(*init), qp, *init, user, request, response);
}

void hnsx_qp_destroy(hnsx_qp* qp) { destroy(qp); }
u32 hnsx_qp_number(hnsx_qp* qp) { return of(qp).number(); }
u64 hnsx_qp_dwqe_page(hnsx_qp* qp) { return of(qp).dwqe_page(); }
void hnsx_qp_keep_number(hnsx_qp* qp) { of(qp).abandon_number(); }
void hnsx_device_release_qpn(hnsx_device* device, u32 qpn) { of(device).qpns.release(qpn); }
u8 hnsx_qp_state(hnsx_qp* qp) { return static_cast<u8>(of(qp).find_state()); }

int hnsx_qp_modify(hnsx_qp* qp, u8 from, const hnsx_qp_attr* attr) {
  return to_kernel(of(qp).modify(static_cast<hw::QpState>(from), *attr));
}

int hnsx_qp_query(hnsx_qp* qp, hnsx_qp_attr* attr) { return unpack(of(qp).query(), attr); }

int hnsx_qp_read_status(hnsx_qp* qp, hnsx_qp_status* status) {
  return unpack(of(qp).read_status(), status);
}

int hnsx_qp_count_in(hnsx_qp* qp, u32 set) { return to_kernel(of(qp).count_in(set)); }

int hnsx_qp_attach_group(hnsx_qp* qp, const u8* gid) { return to_kernel(of(qp).attach_group(gid)); }
int hnsx_qp_detach_group(hnsx_qp* qp, const u8* gid) { return to_kernel(of(qp).detach_group(gid)); }

int hnsx_dca_register(hnsx_user* user, u64 address, u32 length, u64 key, hnsx_dca_chunk** chunk) {
  DcaPool* const pool = of(user).dca();
  if (!pool) return to_kernel(Errno::NotSupported);
  return create(os::make<DcaChunk>(*pool, key), chunk, &DcaChunk::create, of(user).device().ibdev,
                address, length);
}

int hnsx_dca_deregister(hnsx_dca_chunk* chunk) {
  const Errno status = of(chunk).pool().remove(of(chunk));
  if (!failed(status)) destroy(chunk);
  return to_kernel(status);
}

bool hnsx_dca_shrink(hnsx_dca_chunk* any, u64 reserved, u64* key) {
  const std::optional retired = of(any).pool().shrink(reserved);
  *key = retired.value_or(0);
  return retired.has_value();
}

int hnsx_dca_attach(hnsx_qp* qp, const hnsx_dca_request* request, hnsx_dca_attached* attached) {
  return unpack(of(qp).attach(*request), attached);
}

int hnsx_dca_detach(hnsx_qp* qp, u32 parts, u32 sq_index) {
  return to_kernel(of(qp).detach(parts, sq_index));
}

int hnsx_dca_query(hnsx_qp* qp, u32 page, hnsx_dca_run* run) {
  return unpack(of(qp).find_pages(page), run);
}

int hnsx_qp_post_send(hnsx_qp* qp, hnsx_next_send* next, void* cursor) {
  return to_kernel(of(qp).post_send({next, cursor}));
}

int hnsx_qp_post_recv(hnsx_qp* qp, hnsx_next_recv* next, void* cursor) {
  return to_kernel(of(qp).post_recv({next, cursor}));
}
