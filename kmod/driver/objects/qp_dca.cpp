// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Dynamic Context Attachment: giving a QP pages, and taking them away again.
//
// The user may post while its QP has none, or lie about its indices. The device then reads the safe
// page, whose zeroes are no valid WQE, and that QP fails.
#include "driver/objects/qp.hpp"

namespace hnsx::driver {

using hw::QpState;

Errno Qp::prepare_for_dca(const UserCall& call) {
  if (!call.user.dca() || service() != hw::Service::Rc) return Errno::Invalid;
  RETURN_IF_FAILED(buffer_.mtt().build(device_.pool, buffer_shape()));
  dca_.emplace(*call.user.dca(), buffer_.mtt(), description_.layout);
  description_.dca = true;

  call.response.cap_flags |= HNSX_QP_CAP_DYNAMIC_CTX_ATTACH;
  if (description_.layout.rq_depth == 0 || device_.caps().has(hw::Extension::DcaParts))
    call.response.cap_flags |= HNSX_QP_CAP_DYNAMIC_CTX_DETACH;
  return Errno::Ok;
}

// Checks what a user asks for, and leaves out an RQ that the QP does not have.
Result<u32> Qp::existing_parts(u32 parts) const {
  const u32 existing = description_.layout.rq_depth > 0 ? HNSX_DCA_WHOLE : HNSX_DCA_SEND;
  if (!dca_ || parts > HNSX_DCA_WHOLE || (parts & existing) == 0) return Errno::Invalid;
  if (parts != HNSX_DCA_WHOLE && !device_.caps().has(hw::Extension::DcaParts))
    return Errno::NotSupported;
  return parts & existing;
}

Result<hnsx_dca_attached> Qp::attach(const hnsx_dca_request& request) {
  const hw::QpLayout& layout = description_.layout;
  const auto last_of = [](u64 bytes) { return std::max<u64>(bytes, 1) - 1; };
  u32 parts;
  ASSIGN_OR_RETURN(parts, existing_parts(request.parts));
  RETURN_IF_FAILED(
      device_.check({{"the SQ offset", request.sq_offset, last_of(layout.sq_bytes())},
                     {"the SGE offset", request.sge_offset, last_of(layout.sge_bytes())},
                     {"the RQ offset", request.rq_offset, last_of(layout.rq_bytes())}}));
  const u32 pages = queue::pages_of(layout, parts).count();

  const os::MutexGuard guard(lock_);
  hnsx_dca_request missing = request;
  missing.parts = parts & ~dca_->held();
  if (missing.parts == 0) return hnsx_dca_attached{.pages = pages};

  Errno status = dca_->take(missing.parts);
  if (!failed(status)) {
    dca_->show(missing.parts);
    status = announce_buffer(missing);
    if (!failed(status)) HNSX_TRACE(dca, device_.bus.name(), number(), "attach", missing.parts, 0);
    if (!failed(status)) return hnsx_dca_attached{HNSX_DCA_ATTACH_NEW_BUFFER, pages};
    dca_->hide(missing.parts);
    dca_->give_back(missing.parts);
  }
  dca_->counters().add(Counter::DcaAttachFailures);
  HNSX_TRACE(dca, device_.bus.name(), number(), "attach", missing.parts, to_kernel(status));
  if (status == Errno::NoSpace) return hnsx_dca_attached{};
  return status;
}

Errno Qp::detach(u32 parts, u32 sq_index) {
  ASSIGN_OR_RETURN(parts, existing_parts(parts));
  RETURN_IF_FAILED(device_.check({{"the SQ index", sq_index, hw::kProducerIndexMask}}));

  const os::MutexGuard guard(lock_);
  parts &= dca_->held();
  if (parts == 0) return Errno::Ok;
  RETURN_IF_FAILED(check_finished(parts, sq_index));

  // Once the device has answered, it has dropped what it knew of the old pages.
  dca_->hide(parts);
  const Errno status = announce_buffer({.parts = parts});
  if (failed(status))
    dca_->show(parts);
  else
    dca_->give_back(parts);
  HNSX_TRACE(dca, device_.bus.name(), number(), "detach", parts, to_kernel(status));
  return status;
}

Result<hnsx_dca_run> Qp::find_pages(u32 page) {
  if (!dca_) return Errno::Invalid;
  const os::MutexGuard guard(lock_);
  return dca_->run_from(page);
}

// Not inlined, so that the context and the change of announce_buffer() never share a frame.
[[gnu::noinline]] Errno Qp::check_finished(u32 parts, u32 sq_index) {
  lock_.assert_held();
  if (state_ == QpState::Reset) return Errno::Ok;
  hw::Qpc qpc{};
  RETURN_IF_FAILED(device_.read_context(HNSX_QPC, number(), &qpc).error());
  if (is_finished_with(qpc, device_.caps(), parts, {sq_index, read_record(rq_record_)}))
    return Errno::Ok;
  dca_->counters().add(Counter::DcaDetachRefusals);
  return Errno::Busy;
}

Errno Qp::announce_buffer(const hnsx_dca_request& heads) {
  lock_.assert_held();
  dca_->note_heads(heads);
  // The device first hears of the buffer on the way to RTR.
  if (state_ == QpState::Reset || state_ == QpState::Init) return Errno::Ok;
  hw::Change<hw::Qpc> change;
  describe_buffer(change, addresses(),
                  device_.caps().has(hw::Extension::DcaParts) ? heads.parts : u32{HNSX_DCA_WHOLE});
  return device_.mailbox.modify_at_once({hw::MailboxOp::ModifyQpc, number()}, change,
                                        device_.caps().qpc.entry_size);
}

}  // namespace hnsx::driver
