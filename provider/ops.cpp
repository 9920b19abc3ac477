// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "ops.hpp"

#include <cstring>

#include "abi/ops_table.hpp"
#include "common/error.hpp"
#include "objects/ah.hpp"
#include "objects/cq.hpp"
#include "objects/cq_extended.hpp"
#include "objects/mr.hpp"
#include "objects/mw.hpp"
#include "objects/pd.hpp"
#include "objects/qp.hpp"
#include "objects/qp_commands.hpp"
#include "objects/qp_extended.hpp"
#include "objects/query.hpp"
#include "objects/xrc_target.hpp"
#include "objects/xrcd.hpp"
#include "owner_only.hpp"

namespace hnsx::provider {
namespace {

using libibverbs::library;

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

bool is_target(const ibv_qp* qp) { return qp->qp_type == IBV_QPT_XRC_RECV; }

// The caller's structure may be older, or newer, than the one that we were built with.
int query_device_ex(ibv_context* context, const ibv_query_device_ex_input* input,
                    ibv_device_attr_ex* attributes, size_t size) noexcept {
  if ((input && input->comp_mask != 0) || size < sizeof(ibv_device_attr)) return reported(EINVAL);
  ibv_device_attr_ex known;
  if (const int error = query_device(context_of(context).uverbs(), known)) return reported(error);
  if (context_of(context).has(HNSX_FEATURE_ATOMIC_WRITE))
    known.device_cap_flags_ex |= libibverbs::kDeviceAtomicWrite;
  std::memset(attributes, 0, size);
  std::memcpy(attributes, &known, std::min(size, sizeof(known)));
  return 0;
}

int query_port(ibv_context* context, u8 port, ibv_port_attr* attributes) noexcept {
  return reported(provider::query_port(context_of(context).uverbs(), port, *attributes));
}

// In units of 100 Mb/s.
int query_port_speed(ibv_context* context, u32 port, u64* speed) noexcept {
  if (port != 1) return reported(EINVAL);
  hnsx_ib_query_device_resp readings{};
  if (const int error = query_readings(context_of(context).uverbs(), readings))
    return reported(error);
  *speed = readings.link_speed / 100;
  return 0;
}

// As with other devices, the ticks are all in tv_nsec.
int query_rt_values(ibv_context* context, ibv_values_ex* values) noexcept {
  if (values->comp_mask & ~u32{IBV_VALUES_MASK_RAW_CLOCK}) return reported(EINVAL);
  if (values->comp_mask == 0) return 0;
  hnsx_ib_query_device_resp readings{};
  if (const int error = query_readings(context_of(context).uverbs(), readings))
    return reported(error);
  if (readings.clock == 0) return reported(EOPNOTSUPP);
  values->raw_clock = {.tv_nsec = static_cast<long>(readings.clock)};
  return 0;
}

void async_event(ibv_context*, ibv_async_event* event) noexcept {
  switch (event->event_type) {
    case IBV_EVENT_QP_FATAL:
    case IBV_EVENT_QP_REQ_ERR:
    case IBV_EVENT_QP_ACCESS_ERR:
    case IBV_EVENT_QP_LAST_WQE_REACHED:
      if (!is_target(event->element.qp)) static_cast<Qp*>(event->element.qp)->suspect_error();
      break;
    default:
      break;
  }
}

ibv_pd* alloc_pd(ibv_context* context) noexcept { return create<Pd>(context); }

ibv_pd* import_pd(ibv_context* context, u32 handle) noexcept { return create<Pd>(context, handle); }

// This cannot fail, so a PD that is still in use stays until the process ends.
void unimport_pd(ibv_pd* pd) noexcept {
  if (!static_cast<Pd*>(pd)->is_in_use()) delete static_cast<Pd*>(pd);
}

ibv_td* alloc_td(ibv_context* context, ibv_td_init_attr* attributes) noexcept {
  return create<Td>(context, *attributes);
}

ibv_pd* alloc_parent_domain(ibv_context* context,
                            ibv_parent_domain_init_attr* attributes) noexcept {
  return create<Pd>(context, *attributes);
}

ibv_xrcd* open_xrcd(ibv_context* context, ibv_xrcd_init_attr* attributes) noexcept {
  return create<Xrcd>(context, *attributes);
}

ibv_mr* reg_mr(ibv_pd* pd, void* start, size_t size, u64 iova, int access) noexcept {
  return create<Mr>(pd, start, size, iova, access);
}

ibv_mr* reg_dmabuf_mr(ibv_pd* pd, u64 offset, size_t size, u64 iova, int fd, int access) noexcept {
  return create<Mr>(pd, DmabufRange{fd, offset}, size, iova, access);
}

ibv_mr* reg_mr_ex(ibv_pd* pd, libibverbs::MrAttributes* wanted) noexcept {
  using Asked = libibverbs::MrAttributes;
  switch (wanted->comp_mask) {
    case Asked::kAddress:
      return reg_mr(pd, wanted->addr, wanted->length, address_of(wanted->addr), wanted->access);
    case Asked::kAddress | Asked::kIova:
      return reg_mr(pd, wanted->addr, wanted->length, wanted->iova, wanted->access);
    case Asked::kFd | Asked::kFdOffset | Asked::kIova:
      return reg_dmabuf_mr(pd, wanted->fd_offset, wanted->length, wanted->iova, wanted->fd,
                           wanted->access);
    default:
      return refuse(wanted->comp_mask < 2 * Asked::kFdOffset ? EINVAL : EOPNOTSUPP);
  }
}

ibv_mr* import_mr(ibv_pd* pd, u32 handle) noexcept { return create<Mr>(pd, handle); }

void unimport_mr(ibv_mr* mr) noexcept { delete static_cast<Mr*>(mr); }

int advise_mr(ibv_pd* pd, ibv_advise_mr_advice advice, u32 flags, ibv_sge* ranges,
              u32 count) noexcept {
  return reported(advise(*pd, advice, flags, {ranges, count}));
}

int rereg_mr(ibv_mr* mr, int flags, ibv_pd* pd, void* start, size_t size, int access) noexcept {
  return reported(static_cast<Mr*>(mr)->reregister(flags, pd, start, size, access));
}

ibv_mw* alloc_mw(ibv_pd* pd, ibv_mw_type type) noexcept { return create<Mw>(pd, type); }

int bind_mw(ibv_qp* qp, ibv_mw* window, ibv_mw_bind* binding) noexcept {
  return reported(is_target(qp) ? EINVAL : static_cast<Qp*>(qp)->bind(*window, *binding));
}

ibv_ah* create_ah(ibv_pd* pd, ibv_ah_attr* path) noexcept { return create<Ah>(pd, *path); }

ibv_cq* create_cq(ibv_context* context, int entries, ibv_comp_channel* channel,
                  int vector) noexcept {
  return create<Cq>(context, entries, channel, vector, Cq::Options{});
}

int resize_cq(ibv_cq* cq, int entries) noexcept {
  return reported(static_cast<Cq*>(cq)->resize(entries));
}

int modify_cq(ibv_cq* cq, ibv_modify_cq_attr* attributes) noexcept {
  return reported(static_cast<Cq*>(cq)->moderate(*attributes));
}

int poll_cq(ibv_cq* cq, int capacity, ibv_wc* completions) noexcept {
  return static_cast<Cq*>(cq)->poll(capacity, completions);
}

int req_notify_cq(ibv_cq* cq, int solicited_only) noexcept {
  return reported(static_cast<Cq*>(cq)->arm(solicited_only != 0));
}

void cq_event(ibv_cq* cq) noexcept { static_cast<Cq*>(cq)->event_collected(); }

ibv_srq* create_srq_ex(ibv_context* context, ibv_srq_init_attr_ex* attributes) noexcept {
  return create<Srq>(context, *attributes);
}

ibv_srq* create_srq(ibv_pd* pd, ibv_srq_init_attr* attributes) noexcept {
  ibv_srq_init_attr_ex extended{
      .attr = attributes->attr, .comp_mask = IBV_SRQ_INIT_ATTR_PD, .pd = pd};
  ibv_srq* srq = create_srq_ex(pd->context, &extended);
  attributes->attr = extended.attr;
  return srq;
}

int get_srq_num(ibv_srq* srq, u32* number) noexcept {
  *number = static_cast<Srq*>(srq)->number();
  return 0;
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
  return create_extended_qp(context, *attributes, {});
}

ibv_qp* open_qp(ibv_context* context, ibv_qp_open_attr* attributes) noexcept {
  return create<XrcTarget>(context, *attributes);
}

int destroy_qp(ibv_qp* qp) noexcept {
  return is_target(qp) ? destroy<XrcTarget>(qp) : destroy<Qp>(qp);
}

int attach_mcast(ibv_qp* qp, const ibv_gid* gid, u16 lid) noexcept {
  return reported(attach_to_group(*qp, *gid, lid));
}

int detach_mcast(ibv_qp* qp, const ibv_gid* gid, u16 lid) noexcept {
  return reported(detach_from_group(*qp, *gid, lid));
}

int modify_qp(ibv_qp* qp, ibv_qp_attr* attributes, int mask) noexcept {
  if (is_target(qp)) return reported(static_cast<XrcTarget*>(qp)->modify(*attributes, mask));
  return reported(static_cast<Qp*>(qp)->modify(*attributes, mask));
}

int query_qp(ibv_qp* qp, ibv_qp_attr* attributes, int mask, ibv_qp_init_attr* creation) noexcept {
  if (is_target(qp))
    return reported(static_cast<XrcTarget*>(qp)->query(*attributes, mask, *creation));
  return reported(static_cast<Qp*>(qp)->query(*attributes, mask, *creation));
}

int post_send(ibv_qp* qp, ibv_send_wr* first, ibv_send_wr** refused) noexcept {
  if (is_target(qp)) return reported(refuse_chain(first, refused, EINVAL));
  return reported(static_cast<Qp*>(qp)->post_send(first, refused));
}

int post_recv(ibv_qp* qp, ibv_recv_wr* first, ibv_recv_wr** refused) noexcept {
  if (is_target(qp)) return reported(refuse_chain(first, refused, EINVAL));
  return reported(static_cast<Qp*>(qp)->post_recv(first, refused));
}

// The descriptors close first, so that the device lets go of our memory before we do. A child of
// fork() frees none of our state, which another thread may have been changing at the fork.
void free_context(ibv_context* context) noexcept {
  libibverbs::LibraryContext* const whole = library().whole_of(context);
  Context* provider = static_cast<VerbsContext*>(context)->provider;
  if (provider && provider->is_inherited()) provider = nullptr;
  if (provider) provider->leave();
  library().uninit_context(whole);
  delete provider;
  std::free(whole);
}

// A child of fork() may only query and close.
void install_verbs(libibverbs::LibraryContext* context) {
  using enum libibverbs::Verb;
  libibverbs::OpsTable ops(library().release);
  ops.set(FreeContext, free_context);
  ops.set(QueryDeviceEx, query_device_ex);
  ops.set(QueryPort, query_port);
  ops.set(libibverbs::kQueryPortSpeed, query_port_speed);
  ops.set(QueryRtValues, query_rt_values);
  ops.set(AsyncEvent, owner_only<async_event>);

  ops.set(AllocPd, owner_only<alloc_pd>);
  ops.set(DeallocPd, owner_only<destroy<Pd, ibv_pd>>);
  ops.set(ImportPd, owner_only<import_pd>);
  ops.set(UnimportPd, owner_only<unimport_pd>);
  ops.set(AllocParentDomain, owner_only<alloc_parent_domain>);
  ops.set(AllocTd, owner_only<alloc_td>);
  ops.set(DeallocTd, owner_only<destroy<Td, ibv_td>>);
  ops.set(OpenXrcd, owner_only<open_xrcd>);
  ops.set(CloseXrcd, owner_only<destroy<Xrcd, ibv_xrcd>>);
  ops.set(RegMr, owner_only<reg_mr>);
  ops.set(libibverbs::kRegMrEx, owner_only<reg_mr_ex>);
  ops.set(RegDmabufMr, owner_only<reg_dmabuf_mr>);
  ops.set(ImportMr, owner_only<import_mr>);
  ops.set(UnimportMr, owner_only<unimport_mr>);
  ops.set(AdviseMr, owner_only<advise_mr>);
  ops.set(ReregMr, owner_only<rereg_mr>);
  ops.set(DeregMr, owner_only<destroy<Mr, ibv_mr>>);
  ops.set(AllocMw, owner_only<alloc_mw>);
  ops.set(DeallocMw, owner_only<destroy<Mw, ibv_mw>>);
  ops.set(BindMw, owner_only<bind_mw>);
  ops.set(CreateAh, owner_only<create_ah>);
  ops.set(DestroyAh, owner_only<destroy<Ah, ibv_ah>>);

  ops.set(CreateCq, owner_only<create_cq>);
  ops.set(CreateCqEx, owner_only<create_extended_cq>);
  ops.set(ResizeCq, owner_only<resize_cq>);
  ops.set(ModifyCq, owner_only<modify_cq>);
  ops.set(DestroyCq, owner_only<destroy<Cq, ibv_cq>>);
  ops.set(PollCq, owner_only<poll_cq>);
  ops.set(ReqNotifyCq, owner_only<req_notify_cq>);
  ops.set(CqEvent, owner_only<cq_event>);

  ops.set(CreateSrq, owner_only<create_srq>);
  ops.set(CreateSrqEx, owner_only<create_srq_ex>);
  ops.set(GetSrqNum, get_srq_num);
  ops.set(DestroySrq, owner_only<destroy<Srq, ibv_srq>>);
  ops.set(ModifySrq, owner_only<modify_srq>);
  ops.set(QuerySrq, query_srq);
  ops.set(PostSrqRecv, owner_only<post_srq_recv>);

  ops.set(CreateQp, owner_only<create_qp>);
  ops.set(CreateQpEx, owner_only<create_qp_ex>);
  ops.set(OpenQp, owner_only<open_qp>);
  ops.set(DestroyQp, owner_only<destroy_qp>);
  ops.set(AttachMcast, owner_only<attach_mcast>);
  ops.set(DetachMcast, owner_only<detach_mcast>);
  ops.set(ModifyQp, owner_only<modify_qp>);
  ops.set(QueryQp, query_qp);
  ops.set(PostSend, owner_only<post_send>);
  ops.set(PostRecv, owner_only<post_recv>);
  library().set_ops(context, ops.data());
}

libibverbs::LibraryContext* make_context(ibv_device* device, int cmd_fd, Context::Origin origin,
                                         const hnsxdv_context_attr* asked) noexcept {
  const size_t size = libibverbs::context_offset_in(library().release) + sizeof(VerbsContext);
  auto* whole = static_cast<libibverbs::LibraryContext*>(
      library().allocate_context(device, cmd_fd, size, 0, HNSX_DRIVER_ID));
  if (!whole) return nullptr;

  auto* verbs = static_cast<VerbsContext*>(library().public_part_of(whole));
  verbs->provider = create<Context>(*verbs, origin, asked);
  if (!verbs->provider) {
    const int error = errno;
    free_context(verbs);
    errno = error;
    return nullptr;
  }
  install_verbs(whole);
  return whole;
}

libibverbs::LibraryContext* alloc_context(ibv_device* device, int cmd_fd, void* asked) noexcept {
  return make_context(device, cmd_fd, Context::Origin::Opened,
                      static_cast<const hnsxdv_context_attr*>(asked));
}

libibverbs::LibraryContext* import_context(ibv_device* device, int cmd_fd) noexcept {
  return make_context(device, cmd_fd, Context::Origin::Imported, nullptr);
}

libibverbs::VerbsDevice* alloc_device(void*) noexcept { return create<libibverbs::VerbsDevice>(); }
void free_device(libibverbs::VerbsDevice* device) noexcept { delete device; }

constexpr libibverbs::Match kMatches[] = {
    {.driver_id = HNSX_DRIVER_ID, .kind = libibverbs::MatchKind::DriverId},
    {.kind = libibverbs::MatchKind::End},
};

}  // namespace

constinit const libibverbs::DriverOps kDriverOps{
    .name = "hnsx",
    .min_kernel_abi = HNSX_ABI_VERSION,
    .max_kernel_abi = HNSX_ABI_VERSION_OF_CARDS,
    .matches = kMatches,
    .alloc_context = alloc_context,
    .import_context = import_context,
    .alloc_device = alloc_device,
    .uninit_device = free_device,
};

}  // namespace hnsx::provider
