// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The functions of <infiniband/hnsxdv.h>, which are all that the library exports.
#pragma GCC visibility push(default)
#include <infiniband/hnsxdv.h>
#pragma GCC visibility pop

#include "common/error.hpp"
#include "hw/atomics.hpp"
#include "hw/reason_text.hpp"
#include "objects/batch_ops.hpp"
#include "objects/context.hpp"
#include "objects/qp_extended.hpp"
#include "ops.hpp"

namespace {

using namespace hnsx;
using namespace hnsx::provider;

constexpr u64 kContextMasks = HNSXDV_CONTEXT_MASK_DCA_UNIT_SIZE | HNSXDV_CONTEXT_MASK_DCA_MAX_SIZE |
                              HNSXDV_CONTEXT_MASK_DCA_MIN_SIZE;
constexpr u64 kQpMasks =
    HNSXDV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS | HNSXDV_QP_INIT_ATTR_MASK_CONGESTION;

static_assert(HNSXDV_CONGESTION_DCQCN == 1 << HNSX_CONGESTION_DCQCN &&
              HNSXDV_CONGESTION_LDCP == 1 << HNSX_CONGESTION_LDCP &&
              HNSXDV_CONGESTION_HC3 == 1 << HNSX_CONGESTION_HC3 &&
              HNSXDV_CONGESTION_DIP == 1 << HNSX_CONGESTION_DIP);

}  // namespace

bool hnsxdv_is_supported(ibv_device* device) {
  return device && static_cast<libibverbs::VerbsDevice*>(device)->ops == &kDriverOps;
}

ibv_context* hnsxdv_open_device(ibv_device* device, const hnsxdv_context_attr* attr) {
  if (!hnsxdv_is_supported(device)) return refuse(EOPNOTSUPP);
  if (attr &&
      ((attr->flags & ~u64{HNSXDV_CONTEXT_FLAGS_DCA}) || (attr->comp_mask & ~kContextMasks)))
    return refuse(EOPNOTSUPP);
  if (attr && attr->comp_mask != 0 && !(attr->flags & HNSXDV_CONTEXT_FLAGS_DCA))
    return refuse(EINVAL);
  return libibverbs::library().open_device(device, attr);
}

ibv_qp* hnsxdv_create_qp(ibv_context* context, ibv_qp_init_attr_ex* qp_attr,
                         const hnsxdv_qp_init_attr* hnsx_attr) {
  if (!context || !qp_attr) return refuse(EINVAL);
  if (!hnsxdv_is_supported(context->device)) return refuse(EOPNOTSUPP);
  if (is_inherited(context)) return refuse(EPERM);

  Qp::Options options{};
  const u64 mask = hnsx_attr ? hnsx_attr->comp_mask : 0;
  if (mask & ~kQpMasks) return refuse(EOPNOTSUPP);
  if (mask & HNSXDV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS) {
    if (hnsx_attr->create_flags & ~u64{HNSXDV_QP_CREATE_ENABLE_DCA_MODE}) return refuse(EOPNOTSUPP);
    options.dca = hnsx_attr->create_flags != 0;
  }
  if (mask & HNSXDV_QP_INIT_ATTR_MASK_CONGESTION) {
    const u64 algorithm = hnsx_attr->congestion;
    if (!std::has_single_bit(algorithm)) return refuse(EINVAL);
    if (!(algorithm & context_of(context).congestion_algorithms())) return refuse(EOPNOTSUPP);
    options.congestion = static_cast<hnsx_congestion>(std::countr_zero(algorithm));
  }
  return create_extended_qp(context, *qp_attr, options);
}

int hnsxdv_query_device(ibv_context* context, hnsxdv_device_attr* attr) {
  if (!context || !attr) return EINVAL;
  if (!hnsxdv_is_supported(context->device)) return EOPNOTSUPP;
  const Context& device = context_of(context);
  attr->comp_mask &= HNSXDV_DEVICE_MASK_CONGESTION;
  if (attr->comp_mask & HNSXDV_DEVICE_MASK_CONGESTION) {
    attr->congestion_algorithms = device.congestion_algorithms();
    attr->default_congestion = attr->congestion_algorithms ? 1U << device.default_congestion() : 0;
  }
  attr->flags = device.has(HNSX_FEATURE_DCA) ? HNSXDV_DEVICE_FLAGS_DCA : 0;
  attr->atomic_widths = device.has(HNSX_FEATURE_ATOMICS) ? hw::kPlainAtomicBytes : 0;
  if (device.has(HNSX_FEATURE_WIDE_ATOMICS)) attr->atomic_widths |= 16 | 32 | 64;
  return 0;
}

const char* hnsxdv_strerror(u32 vendor_err) {
  if (const hw::ReasonText* text = hw::text_of_vendor_error(vendor_err)) return text->meaning;
  if (vendor_err == 0) return "no reason was given";
  return vendor_err < hw::kFirstReasonError ? "a code of the card's own" : "an unknown reason";
}

int hnsxdv_query_failures(ibv_context* context, hnsxdv_failure* failures, size_t* count) {
  static_assert(sizeof(hnsxdv_failure) == sizeof(hnsx_ib_failure) &&
                offsetof(hnsxdv_failure, command) == offsetof(hnsx_ib_failure, command) &&
                int{HNSXDV_FAILURE_TO_PIN} == HNSX_FAILURE_TO_PIN);
  if (!context || !count || (!failures && *count != 0)) return EINVAL;
  if (!hnsxdv_is_supported(context->device)) return EOPNOTSUPP;
  if (is_inherited(context)) return EPERM;

  std::array<hnsxdv_failure, HNSX_MAX_FAILURES> all;
  u32 used = 0;
  if (const int error = context_of(context).uverbs().invoke(
          Method(HNSX_IB_OBJECT_FAILURES, HNSX_IB_METHOD_FAILURES_QUERY)
              .add(HNSX_IB_ATTR_FAILURES_QUERY_OUT_LIST, Output(&all))
              .add(HNSX_IB_ATTR_FAILURES_QUERY_OUT_COUNT, Output(&used))))
    return error;
  *count = std::min<size_t>(*count, used);
  std::ranges::partial_sort_copy(std::span(all).first(used), std::span(failures, *count), {},
                                 &hnsxdv_failure::age_ns, &hnsxdv_failure::age_ns);
  return 0;
}

void hnsxdv_wr_atomic_fetch_add(ibv_qp_ex* qp, u32 rkey, u64 remote_addr, const void* add,
                                size_t width) {
  if (is_inherited(&qp->qp_base)) return;
  add_atomic(qp, IBV_WR_ATOMIC_FETCH_AND_ADD, rkey, remote_addr);
  if (!add) batch_of(qp).refuse(EINVAL);
  batch_of(qp).set_operands(add, nullptr, width);
}

void hnsxdv_wr_atomic_cmp_swp(ibv_qp_ex* qp, u32 rkey, u64 remote_addr, const void* compare,
                              const void* swap, size_t width) {
  if (is_inherited(&qp->qp_base)) return;
  add_atomic(qp, IBV_WR_ATOMIC_CMP_AND_SWP, rkey, remote_addr);
  if (!compare || !swap) batch_of(qp).refuse(EINVAL);
  batch_of(qp).set_operands(compare, swap, width);
}
