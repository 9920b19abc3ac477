// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "ops.hpp"

#include <cstring>

#include "ah.hpp"
#include "cq.hpp"
#include "error.hpp"
#include "mr.hpp"
#include "ops_table.hpp"
#include "pd.hpp"
#include "qp.hpp"
#include "qp_extended.hpp"
#include "query.hpp"

namespace hnsx::provider {
namespace {

// The kernel may refuse, as it does while the object is in use; then the object stays as it was.
template <class Object, class Public>
int destroy(Public* handle) noexcept {
  auto* object = static_cast<Object*>(handle);
  if (const int error = object->destroy()) return errno = error;
  delete object;
  return 0;
}

// These verbs return their errno, but many callers report it with perror().
int reported(int error) { return error == 0 ? 0 : errno = error; }

// The caller's structure may be older, or newer, than the one that we were built with.
int query_device_ex(ibv_context* context, const ibv_query_device_ex_input* input,
                    ibv_device_attr_ex* attributes, size_t size) noexcept {
  if ((input && input->comp_mask != 0) || size < sizeof(ibv_device_attr)) return reported(EINVAL);
  ibv_device_attr_ex known;
  if (const int error = query_device(context_of(context).uverbs(), known)) return reported(error);
  std::memset(attributes, 0, size);
  std::memcpy(attributes, &known, std::min(size, sizeof(known)));
  return 0;
}

int query_port(ibv_context* context, u8 port, ibv_port_attr* attributes) noexcept {
  return reported(provider::query_port(context_of(context).uverbs(), port, *attributes));
}

void async_event(ibv_context*, ibv_async_event* event) noexcept {
  switch (event->event_type) {
    case IBV_EVENT_QP_FATAL:
    case IBV_EVENT_QP_REQ_ERR:
    case IBV_EVENT_QP_ACCESS_ERR:
    case IBV_EVENT_QP_LAST_WQE_REACHED:
      static_cast<Qp*>(event->element.qp)->suspect_error();
      break;
    default:
      break;
  }
}

ibv_pd* alloc_pd(ibv_context* context) noexcept { return create<Pd>(context); }

ibv_mr* reg_mr(ibv_pd* pd, void* start, size_t size, u64 iova, int access) noexcept {
  return create<Mr>(pd, start, size, iova, access);
}

ibv_ah* create_ah(ibv_pd* pd, ibv_ah_attr* path) noexcept { return create<Ah>(pd, *path); }

ibv_cq* create_cq(ibv_context* context, int entries, ibv_comp_channel* channel,
                  int vector) noexcept {
  return create<Cq>(context, entries, channel, vector);
}

int poll_cq(ibv_cq* cq, int capacity, ibv_wc* completions) noexcept {
  return static_cast<Cq*>(cq)->poll(capacity, completions);
}

int req_notify_cq(ibv_cq* cq, int solicited_only) noexcept {
  return reported(static_cast<Cq*>(cq)->arm(solicited_only != 0));
}

void cq_event(ibv_cq* cq) noexcept { static_cast<Cq*>(cq)->event_collected(); }

ibv_srq* create_srq(ibv_pd* pd, ibv_srq_init_attr* attributes) noexcept {
  return create<Srq>(pd, attributes->attr);
}

int modify_srq(ibv_srq* srq, ibv_srq_attr* attributes, int mask) noexcept {
  return reported(static_cast<Srq*>(srq)->modify(*attributes, mask));
}

int query_srq(ibv_srq* srq, ibv_srq_attr* attributes) noexcept {
  return reported(static_cast<Srq*>(srq)->query(*attributes));
}

int post_srq_recv(ibv_srq* srq, ibv_recv_wr* first, ibv_recv_wr** refused) noexcept {
  return reported(static_cast<Srq*>(srq)->post(first, refused));
}

ibv_qp* create_qp(ibv_pd* pd, ibv_qp_init_attr* attributes) noexcept {
  return create<Qp>(pd, *attributes, Qp::Options{});
}

ibv_qp* create_qp_ex(ibv_context* context, ibv_qp_init_attr_ex* attributes) noexcept {
  return create_extended_qp(context, *attributes, std::nullopt);
}

int modify_qp(ibv_qp* qp, ibv_qp_attr* attributes, int mask) noexcept {
  return reported(static_cast<Qp*>(qp)->modify(*attributes, mask));
}

int query_qp(ibv_qp* qp, ibv_qp_attr* attributes, int mask, ibv_qp_init_attr* creation) noexcept {
  return reported(static_cast<Qp*>(qp)->query(*attributes, mask, *creation));
}

int post_send(ibv_qp* qp, ibv_send_wr* first, ibv_send_wr** refused) noexcept {
  return reported(static_cast<Qp*>(qp)->post_send(first, refused));
}

int post_recv(ibv_qp* qp, ibv_recv_wr* first, ibv_recv_wr** refused) noexcept {
  return reported(static_cast<Qp*>(qp)->post_recv(first, refused));
}

// The descriptors close first, so that the device lets go of our memory before we do.
void free_context(ibv_context* context) noexcept {
  VerbsContext* verbs = &VerbsContext::of(context);
  libibverbs::uninit_context(verbs);
  delete verbs->provider;
  std::free(verbs);
}

// There is no create_srq_ex: <infiniband/verbs.h> turns the forms that we support into the plain
// verb, and the library refuses the others with EOPNOTSUPP.
void install_verbs(verbs_context& context) {
  using enum libibverbs::Verb;
  libibverbs::OpsTable<HNSX_VERBS_RELEASE> ops;
  ops.set(FreeContext, free_context);
  ops.set(QueryDeviceEx, query_device_ex);
  ops.set(QueryPort, query_port);
  ops.set(AsyncEvent, async_event);

  ops.set(AllocPd, alloc_pd);
  ops.set(DeallocPd, destroy<Pd, ibv_pd>);
  ops.set(RegMr, reg_mr);
  ops.set(DeregMr, destroy<Mr, ibv_mr>);
  ops.set(CreateAh, create_ah);
  ops.set(DestroyAh, destroy<Ah, ibv_ah>);

  ops.set(CreateCq, create_cq);
  ops.set(DestroyCq, destroy<Cq, ibv_cq>);
  ops.set(PollCq, poll_cq);
  ops.set(ReqNotifyCq, req_notify_cq);
  ops.set(CqEvent, cq_event);

  ops.set(CreateSrq, create_srq);
  ops.set(DestroySrq, destroy<Srq, ibv_srq>);
  ops.set(ModifySrq, modify_srq);
  ops.set(QuerySrq, query_srq);
  ops.set(PostSrqRecv, post_srq_recv);

  ops.set(CreateQp, create_qp);
  ops.set(CreateQpEx, create_qp_ex);
  ops.set(DestroyQp, destroy<Qp, ibv_qp>);
  ops.set(ModifyQp, modify_qp);
  ops.set(QueryQp, query_qp);
  ops.set(PostSend, post_send);
  ops.set(PostRecv, post_recv);
  libibverbs::set_ops(&context, ops.data());
}

verbs_context* alloc_context(ibv_device* device, int cmd_fd, void* asked) noexcept {
  auto* verbs = static_cast<VerbsContext*>(
      libibverbs::allocate_context(device, cmd_fd, sizeof(VerbsContext), 0, HNSX_DRIVER_ID));
  if (!verbs) return nullptr;

  verbs->provider = create<Context>(verbs->context, static_cast<const hnsxdv_context_attr*>(asked));
  if (!verbs->provider) {
    const int error = errno;
    free_context(&verbs->context);
    errno = error;
    return nullptr;
  }
  install_verbs(*verbs);
  return verbs;
}

libibverbs::Device* alloc_device(void*) noexcept { return create<libibverbs::Device>(); }
void free_device(libibverbs::Device* device) noexcept { delete device; }

constexpr libibverbs::Match kMatches[] = {
    {.driver_id = HNSX_DRIVER_ID, .kind = libibverbs::MatchKind::DriverId},
    {.kind = libibverbs::MatchKind::End},
};

}  // namespace

constinit const libibverbs::DriverOps kDriverOps{
    .name = "hnsx",
    .min_kernel_abi = HNSX_ABI_VERSION,
    .max_kernel_abi = HNSX_ABI_VERSION,
    .matches = kMatches,
    .alloc_context = alloc_context,
    .alloc_device = alloc_device,
    .uninit_device = free_device,
};

}  // namespace hnsx::provider
