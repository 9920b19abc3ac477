// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects/pd.hpp"

namespace hnsx::provider {

Pd::Pd(ibv_context* verbs) : ibv_pd{.context = verbs} {
  const ib_uverbs_alloc_pd request{};
  ib_uverbs_alloc_pd_resp answer{};
  hnsx_ib_alloc_pd_resp driver_answer{};
  check(context_of(context).uverbs().call(IB_USER_VERBS_CMD_ALLOC_PD, &request, &answer, {},
                                          &driver_answer));
  handle = answer.pd_handle;
  number_ = driver_answer.pdn;
}

Pd::Pd(ibv_context* verbs, const ibv_parent_domain_init_attr& attributes)
    : ibv_pd{.context = verbs},
      base_(static_cast<Pd*>(require_from(verbs, attributes.pd))),
      td_(attributes.td ? static_cast<Td*>(require_from(verbs, attributes.td)) : nullptr) {
  // The last only permits shared memory in a confidential guest, and we use none.
  constexpr u32 kKnown = IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS |
                         IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT |
                         libibverbs::kParentDomainUnprotectedAlloc;
  if (attributes.comp_mask & ~kKnown) fail(EOPNOTSUPP);
  if (base_->is_parent()) fail(EINVAL);

  if (attributes.comp_mask & IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS) {
    if (!attributes.alloc || !attributes.free) fail(EINVAL);
    allocate_ = attributes.alloc;
    free_ = attributes.free;
  }
  if (attributes.comp_mask & IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT)
    allocator_context_ = attributes.pd_context;
  handle = base_->handle;
  number_ = base_->number_;
}

Pd::Pd(ibv_context* verbs, u32 imported) : ibv_pd{.context = verbs, .handle = imported} {
  check(context_of(context).uverbs().invoke(
      Method(HNSX_IB_OBJECT_IMPORT, HNSX_IB_METHOD_IMPORT_PD)
          .add_handle(HNSX_IB_ATTR_IMPORT_PD_HANDLE, handle)
          .add(HNSX_IB_ATTR_IMPORT_PD_OUT_PDN, Output(&number_))));
}

int Pd::destroy() {
  if (is_in_use()) return EBUSY;
  if (is_parent()) return 0;
  const ib_uverbs_dealloc_pd request{.pd_handle = handle};
  return context_of(context).uverbs().destroy(IB_USER_VERBS_CMD_DEALLOC_PD, &request);
}

u8* Pd::allocate(size_t size, u64 resource) {
  if (!allocate_) return nullptr;
  void* memory = allocate_(this, allocator_context_, size, system_page_size(), resource);
  if (!memory) fail(ENOMEM);
  return address_of(memory) == UINTPTR_MAX ? nullptr
                                           : static_cast<u8*>(memory);  // "use the default"
}

}  // namespace hnsx::provider
