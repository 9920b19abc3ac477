// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The functions of <infiniband/hnsxdv.h>, which are all that the library exports.
#include <cstring>

#pragma GCC visibility push(default)
#include <infiniband/hnsxdv.h>
#pragma GCC visibility pop

#include "error.hpp"
#include "ops.hpp"
#include "qp.hpp"

namespace {

using namespace hnsx;
using namespace hnsx::provider;

constexpr u64 kContextMasks = HNSXDV_CONTEXT_MASK_DCA_UNIT_SIZE | HNSXDV_CONTEXT_MASK_DCA_MAX_SIZE |
                              HNSXDV_CONTEXT_MASK_DCA_MIN_SIZE;

std::nullptr_t refuse(int error) {
  errno = error;
  return nullptr;
}

}  // namespace

bool hnsxdv_is_supported(ibv_device* device) {
  return device && static_cast<libibverbs::Device*>(device)->ops == &kDriverOps;
}

ibv_context* hnsxdv_open_device(ibv_device* device, const hnsxdv_context_attr* attr) {
  if (!hnsxdv_is_supported(device)) return refuse(EOPNOTSUPP);
  if (attr &&
      ((attr->flags & ~u64{HNSXDV_CONTEXT_FLAGS_DCA}) || (attr->comp_mask & ~kContextMasks)))
    return refuse(EOPNOTSUPP);
  if (attr && attr->comp_mask != 0 && !(attr->flags & HNSXDV_CONTEXT_FLAGS_DCA))
    return refuse(EINVAL);
  return libibverbs::open_device(device, attr);
}

ibv_qp* hnsxdv_create_qp(ibv_context* context, ibv_qp_init_attr_ex* qp_attr,
                         const hnsxdv_qp_init_attr* hnsx_attr) {
  if (!context || !qp_attr) return refuse(EINVAL);
  if (!hnsxdv_is_supported(context->device)) return refuse(EOPNOTSUPP);
  if (qp_attr->comp_mask & ~u32{IBV_QP_INIT_ATTR_PD}) return refuse(EOPNOTSUPP);
  if (qp_attr->comp_mask == 0 || !qp_attr->pd || qp_attr->pd->context != context)
    return refuse(EINVAL);

  std::optional<bool> dca;
  if (hnsx_attr && hnsx_attr->comp_mask != 0) {
    if (hnsx_attr->comp_mask != HNSXDV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS ||
        (hnsx_attr->create_flags & ~u64{HNSXDV_QP_CREATE_ENABLE_DCA_MODE}))
      return refuse(EOPNOTSUPP);
    dca = hnsx_attr->create_flags != 0;
  }

  // The extended structure begins as the plain one does.
  ibv_qp_init_attr plain;
  std::memcpy(&plain, qp_attr, sizeof(plain));
  ibv_qp* qp = create<Qp>(qp_attr->pd, plain, dca);
  qp_attr->cap = plain.cap;
  return qp;
}
