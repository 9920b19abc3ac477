// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QPC has no commands to create and destroy it: a QP lives from INIT until RESET.
#include "engine/control/contexts.hpp"
#include "hw/registers.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

bool fits_limits(const Qpc& qpc, WqeLimits limits) {
  const Service service = hr_reg_read(qpc, QPC_TST);
  if (service == Service::Xrc) return !hr_reg_read(qpc, QPC_SRQ_EN);
  const u32 log_sges = hr_reg_read(qpc, QPC_RQWS);
  return (service == Service::Rc || service == Service::Uc || service == Service::Ud) &&
         (log_sges == kNoReceiveQueue || 1U << log_sges <= limits.sges);
}

}  // namespace

bool Contexts::modify_qp(u32 qpn, const u8* mailbox) {
  u8* const stored = qpcs_.find<u8>(qpn);
  if (stored == nullptr) return false;
  const u32 size = qpcs_.entry_size();
  Qpc qpc{};
  __builtin_memcpy(&qpc, stored, size);
  __builtin_memcpy(&change_.value, mailbox, size);
  __builtin_memcpy(&change_.keep, mailbox + size, size);
  change_.apply_to(qpc);

  Counters* const counters = counter_sets_.find(hr_reg_read(qpc, QPCEX_COUNTER_SET));
  if (counters == nullptr && hr_reg_read(qpc, QPC_QP_ST) != QpState::Reset) return false;

  QueuePair* qp = device_.qps.load(qpn);
  switch (hr_reg_read(qpc, QPC_QP_ST)) {
    case QpState::Reset:
      if (qp) destroy_qp(*qp);
      __builtin_memset(stored, 0, size);
      return true;
    case QpState::Init:
      if (qp == nullptr) qp = create_qp(qpn, qpc);
      if (qp == nullptr) return false;
      break;
    case QpState::Sqd:
      if (qp == nullptr || !hr_reg_read(qpc, QPCEX_SEND_STATES)) return false;
      [[fallthrough]];
    case QpState::Rtr:
    case QpState::Rts:
      if (qp == nullptr || hr_reg_read(qpc, QPC_WQE_SGE_BA) == 0 ||
          (device_.traits.needs_read_tables && hr_reg_read(qpc, QPC_TRRL_BA) == 0) ||
          !qp->prepare(qpc))
        return false;
      break;
    case QpState::Error:
      break;
    default:
      return false;
  }
  __builtin_memcpy(stored, &qpc, size);
  if (const u32 timeout = hr_reg_read(qpc, QPC_AT); fast_clock_ && timeout != 0)
    hr_reg_write(qpc, QPC_AT, std::max(timeout, kHip08TimeoutOffset + 1) - kHip08TimeoutOffset);
  if (qp == nullptr) return true;
  if (change_.selects(QPCEX_COUNTER_SET)) move_counting(*qp, *counters);
  apply_change(*qp, qpc);
  return true;
}

void Contexts::move_counting(QueuePair& qp, Counters& to) {
  const os::BhGuard bh;
  to.users++;
  qp.count_in(to).users--;
}

void Contexts::apply_change(QueuePair& qp, const Qpc& qpc) {
  {
    const os::BhGuard bh;
    qp.modify(change_, qpc);
  }
  if (hr_reg_read(qpc, QPC_QP_ST) != QpState::Error) return;
  for (bool more = true; more; command_.offer_cpu()) {
    const os::BhGuard bh;
    more = qp.flush_slice(change_, qpc);
  }
}

bool Contexts::query_qp(u32 qpn, u8* mailbox) {
  const u8* const stored = qpcs_.find<u8>(qpn);
  if (stored == nullptr) return false;
  Qpc qpc{};
  __builtin_memcpy(&qpc, stored, qpcs_.entry_size());
  const os::BhGuard bh;
  if (QueuePair* qp = device_.qps.load(qpn)) qp->report(qpc);
  __builtin_memcpy(mailbox, &qpc, qpcs_.entry_size());
  return true;
}

QueuePair* Contexts::create_qp(u32 qpn, const Qpc& qpc) {
  const bool sends = !is_xrc_target(qpc);
  const bool receives = hr_reg_read(qpc, QPC_TST) != Service::Xrc;
  CompletionQueue* send_cq = sends ? cq(hr_reg_read(qpc, QPC_TX_CQN)) : nullptr;
  CompletionQueue* receive_cq = receives ? cq(hr_reg_read(qpc, QPC_RX_CQN)) : nullptr;
  const bool has_srq = hr_reg_read(qpc, QPC_SRQ_EN);
  SharedReceiveQueue* shared = has_srq ? srq(hr_reg_read(qpc, QPC_SRQN)) : nullptr;
  if (!fits_limits(qpc, device_.traits.wqes) || (sends && !send_cq) || (receives && !receive_cq) ||
      (has_srq && !shared))
    return nullptr;

  EventSource events(command_, aeq(), qpn);
  if (!events) return nullptr;
  auto qp = QueuePair::create(
      device_, qpn, qpc,
      {regions_, srqs_, send_cq, receive_cq, shared, events, device_.counters, device_.traits});
  if (!qp || !command_.insert(device_.qps, qpn, qp.get())) return nullptr;
  count_users(*qp, 1);
  return qp.release();
}

void Contexts::destroy_qp(QueuePair& qp) {
  const os::BhGuard bh;
  // Retired first: once the number is free, a QP that takes it must be the only live one.
  qp.retire();
  qp.release_destination();
  move_counting(qp, device_.counters);  // its set may go while packets still find it
  device_.qps.erase(qp.endpoint().qpn);
  count_users(qp, -1);
  Scheduler::dispose(qp);
}

void Contexts::count_users(const QueuePair& qp, int change) {
  const Endpoint& endpoint = qp.endpoint();
  for (CompletionQueue* cq : {endpoint.sq.cq(), endpoint.rq.cq()})
    if (cq) cq->users += change;
  if (endpoint.rq.srq()) endpoint.rq.srq()->users += change;
}

}  // namespace hnsx::engine
