// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects/mr.hpp"

#include "common/error.hpp"

namespace hnsx::provider {

using libibverbs::MrType;

Mr::Mr(ibv_pd* domain, void* start, size_t size, u64 iova, int rights)
    : libibverbs::VerbsMr{{.context = domain->context}, MrType::Ordinary, rights} {
  const ib_uverbs_reg_mr request{.start = address_of(start),
                                 .length = size,
                                 .hca_va = iova,
                                 .pd_handle = domain->handle,
                                 .access_flags = static_cast<u32>(rights)};
  ib_uverbs_reg_mr_resp answer{};
  check(context_of(context).uverbs().call(IB_USER_VERBS_CMD_REG_MR, &request, &answer));
  handle = answer.mr_handle;
  lkey = answer.lkey;
  rkey = answer.rkey;

  RegionTable* const regions = context_of(context).regions();
  if (!regions) return;
  const RegionTable::Region region{static_cast<u8*>(start), iova, size, domain->handle,
                                   (rights & IBV_ACCESS_LOCAL_WRITE) != 0};
  if (const int error = errno_from([&] { regions->set(lkey, region); })) {
    destroy();
    fail(error);
  }
}

Mr::Mr(ibv_pd* domain, DmabufRange start, size_t size, u64 iova, int rights)
    : libibverbs::VerbsMr{{.context = domain->context}, MrType::Dmabuf, rights} {
  Method method(UVERBS_OBJECT_MR, UVERBS_METHOD_REG_DMABUF_MR);
  method.add_handle(UVERBS_ATTR_REG_DMABUF_MR_HANDLE, 0)
      .add_handle(UVERBS_ATTR_REG_DMABUF_MR_PD_HANDLE, domain->handle)
      .add_u32(UVERBS_ATTR_REG_DMABUF_MR_FD, static_cast<u32>(start.fd))
      .add_u64(UVERBS_ATTR_REG_DMABUF_MR_OFFSET, start.offset)
      .add_u64(UVERBS_ATTR_REG_DMABUF_MR_LENGTH, size)
      .add_u64(UVERBS_ATTR_REG_DMABUF_MR_IOVA, iova)
      .add_u32(UVERBS_ATTR_REG_DMABUF_MR_ACCESS_FLAGS, static_cast<u32>(rights))
      .add(UVERBS_ATTR_REG_DMABUF_MR_RESP_LKEY, Output(&lkey))
      .add(UVERBS_ATTR_REG_DMABUF_MR_RESP_RKEY, Output(&rkey));
  check(context_of(context).uverbs().invoke(method));
  handle = method.new_handle();
}

Mr::Mr(ibv_pd* domain, u32 imported)
    : libibverbs::VerbsMr{
          {.context = domain->context, .pd = domain, .handle = imported}, MrType::Imported, 0} {
  check(context_of(context).uverbs().invoke(
      Method(UVERBS_OBJECT_MR, UVERBS_METHOD_QUERY_MR)
          .add_handle(UVERBS_ATTR_QUERY_MR_HANDLE, handle)
          .add(UVERBS_ATTR_QUERY_MR_RESP_LKEY, Output(&lkey))
          .add(UVERBS_ATTR_QUERY_MR_RESP_RKEY, Output(&rkey))
          .add(UVERBS_ATTR_QUERY_MR_RESP_LENGTH, Output(&length))));
}

int Mr::destroy() {
  const ib_uverbs_dereg_mr request{.mr_handle = handle};
  const int error = context_of(context).uverbs().destroy(IB_USER_VERBS_CMD_DEREG_MR, &request);
  if (RegionTable* regions = error ? nullptr : context_of(context).regions()) regions->erase(lkey);
  return error;
}

int Mr::reregister(int flags, const ibv_pd* domain, void* start, size_t size, int rights) {
  const bool moves = flags & IBV_REREG_MR_CHANGE_PD;
  if (moves && !is_from(context, domain)) return EINVAL;

  const ib_uverbs_rereg_mr request{.mr_handle = handle,
                                   .flags = static_cast<u32>(flags),
                                   .start = address_of(start),
                                   .length = size,
                                   .hca_va = address_of(start),
                                   .pd_handle = moves ? domain->handle : 0,
                                   .access_flags = static_cast<u32>(rights)};
  ib_uverbs_rereg_mr_resp answer{};
  const int error =
      context_of(context).uverbs().call(IB_USER_VERBS_CMD_REREG_MR, &request, &answer);
  if (error) return error;
  if (flags & IBV_REREG_MR_CHANGE_ACCESS) access = rights;

  RegionTable* const regions = context_of(context).regions();
  if (!regions || type != MrType::Ordinary) return 0;
  RegionTable::Region region = regions->get(lkey);
  if (flags & IBV_REREG_MR_CHANGE_TRANSLATION)
    region = {static_cast<u8*>(start), address_of(start), size, region.pd};
  if (moves) region.pd = domain->handle;
  region.writable = (access & IBV_ACCESS_LOCAL_WRITE) != 0;
  regions->set(lkey, region);
  return 0;
}

int advise(const ibv_pd& domain, ibv_advise_mr_advice advice, u32 flags,
           std::span<const ibv_sge> ranges) {
  constexpr size_t kMostInOneCall = UINT16_MAX / sizeof(ibv_sge);
  int error = 0;
  do {
    const std::span some = ranges.first(std::min(ranges.size(), kMostInOneCall));
    ranges = ranges.subspan(some.size());
    error = context_of(domain.context)
                .uverbs()
                .invoke(Method(UVERBS_OBJECT_MR, UVERBS_METHOD_ADVISE_MR)
                            .add_handle(UVERBS_ATTR_ADVISE_MR_PD_HANDLE, domain.handle)
                            .add_u64(UVERBS_ATTR_ADVISE_MR_ADVICE, advice)
                            .add_u32(UVERBS_ATTR_ADVISE_MR_FLAGS, flags)
                            .add(UVERBS_ATTR_ADVISE_MR_SGE_LIST, Input(some)));
  } while (!error && !ranges.empty());
  return error;
}

}  // namespace hnsx::provider
