// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects/context.hpp"

#include <cstdio>

#include "common/error.hpp"
#include "hw/registers.hpp"
#include "objects/query.hpp"

namespace hnsx::provider {
namespace {

hnsx_ib_alloc_ucontext_resp open(ibv_context& verbs, const Uverbs& uverbs, const SlotTable& slots,
                                 Context::Origin origin, bool dca) {
  u32 offered = HNSX_CONFIG_EXSGE | HNSX_CONFIG_DOORBELL_SLOTS | (dca ? HNSX_CONFIG_DCA : 0);
  // An importer receives into regions that it cannot reach itself.
  if (origin == Context::Origin::Opened) offered |= HNSX_CONFIG_RQ_INLINE | HNSX_CONFIG_CQE_INLINE;
  const hnsx_ib_alloc_ucontext request{.config = offered,
                                       .slot_root_addr = address_of(&slots.root())};
  hnsx_ib_alloc_ucontext_resp answer{};
  u32 comp_vectors = 0;
  auto& device = static_cast<libibverbs::VerbsDevice&>(*verbs.device);
  const auto command =
      origin == Context::Origin::Opened ? &Uverbs::get_context : &Uverbs::import_context;
  const int error = (uverbs.*command)(&request, &answer, comp_vectors, device.core_support);
  // With no answer from the kernel, assume that `ulimit -l` applies.
  check(Memlock(true).explain(error, system_page_size()));
  verbs.num_comp_vectors = static_cast<int>(comp_vectors);
  return answer;
}

Limits query_limits(const Uverbs& uverbs, const hnsx_ib_alloc_ucontext_resp& answer) {
  ibv_device_attr_ex attributes;
  check(query_device(uverbs, attributes));
  const ibv_device_attr& device = attributes.orig_attr;
  return {.max_qp_wr = static_cast<u32>(device.max_qp_wr),
          .max_sge = static_cast<u32>(device.max_sge),
          .max_inline = answer.max_inline_data,
          .max_cqe = static_cast<u32>(device.max_cqe),
          .max_srq_wr = static_cast<u32>(device.max_srq_wr),
          .max_srq_sge = static_cast<u32>(device.max_srq_sge),
          .trims_inline = !(answer.config & HNSX_CONFIG_DOORBELL_SLOTS),
          .terminated_receives = answer.revision == hw::kRevisionHip08};
}

}  // namespace

Context::Context(ibv_context& verbs, Origin origin, const std::optional<DcaSettings>& dca)
    : uverbs_(verbs.cmd_fd),
      answer_(open(verbs, uverbs_, slots_, origin, dca.has_value())),
      importer_(uverbs_, answer_.importer),
      limits_(query_limits(uverbs_, answer_)),
      qps_(answer_.qp_tab_size) {
  if (!uses(HNSX_CONFIG_DOORBELL_SLOTS)) registers_.emplace(verbs.cmd_fd, 0, hw::kRegDoorbell);
  if (uses(HNSX_CONFIG_RQ_INLINE) || uses(HNSX_CONFIG_CQE_INLINE))
    regions_ = std::make_unique<RegionTable>();
  // Where a buffer moves whole, a QP with posted receives could never give its pages to another.
  if (!dca || (dca->automatic && !has(HNSX_FEATURE_DCA_PARTS))) return;
  if (uses(HNSX_CONFIG_DCA))
    dca_ = std::make_unique<DcaPool>(DcaCommands(verbs.cmd_fd, importer()), *dca, memlock());
  else if (dca->required)
    fail(EOPNOTSUPP);
  else
    std::fprintf(stderr, "hnsx: HNS_DCA is ignored, since %s has no DCA\n", verbs.device->name);
}

void Context::leave() {
  if (importer() != 0 && dca_) dca_->give_up_chunks();
  importer_.close();
}

}  // namespace hnsx::provider
