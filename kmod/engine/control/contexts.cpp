// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/control/contexts.hpp"

#include "os/cpu.h"

namespace hnsx::engine {

using namespace hw;

namespace {

template <template <class> class Table, class Object, class Context, class... Args>
bool create(CommandContext& command, Table<Object>& objects, HemTable& hem, u32 number,
            const Context& context, Args&&... args) {
  auto* stored = hem.find<Context>(number);
  if (stored == nullptr) return false;
  auto object = command.make<Object>(std::forward<Args>(args)...);
  if (!object || !command.insert(objects, number, object.get())) return false;
  *stored = context;
  return object.release() != nullptr;
}

template <template <class> class Table, class Object>
bool destroy(Table<Object>& objects, u32 number) {
  Object* object = objects.load(number);
  if (object == nullptr) return false;
  if constexpr (requires { object->users; })
    if (object->users != 0) return false;
  const os::BhGuard bh;
  // Retired first: a region that cannot be found must have no copy under way.
  if constexpr (std::is_same_v<Object, Region>)
    object->retire(objects);
  else
    object->retire();
  objects.erase(number);
  os::delete_after_readers(object);
  return true;
}

template <class Context, template <class> class Table, class Object>
bool destroy(Table<Object>& objects, HemTable& hem, u32 number) {
  if (!destroy(objects, number)) return false;
  if (auto* stored = hem.find<Context>(number)) *stored = {};
  return true;
}

template <template <class> class Table, class Object>
void destroy_all(const CommandContext& command, Table<Object>& objects) {
  for (u32 number = 0; objects.find_from(number); number++) {
    destroy(objects, number);
    command.offer_cpu();
  }
}

template <template <class> class Table, class Object, class Context>
bool query(const Table<Object>& objects, HemTable& hem, u32 number, Context& out) {
  const auto* stored = hem.find<Context>(number);
  if (stored == nullptr) return false;
  out = *stored;
  const os::BhGuard bh;
  if (Object* object = objects.load(number)) object->report(out);
  return true;
}

}  // namespace

Contexts::Contexts(DeviceState& device)
    : device_(device),
      command_(device.command_context),
      ceq_count_(std::min(hnsx_cpu_count(), kMaxCeqs)) {}

bool Contexts::reshape(const TableShapes& shapes) {
  command_.assert_held();
  const auto apply = [&shapes](HemTable& hem, auto hops, auto table_size, auto chunk_size) {
    return hem.reshape(hr_reg_read(shapes, hops), hr_reg_read(shapes, table_size),
                       hr_reg_read(shapes, chunk_size));
  };
  return apply(qpcs_, CFG_BT_ATTR_QPC_HOPNUM, CFG_BT_ATTR_QPC_BA_PGSZ, CFG_BT_ATTR_QPC_BUF_PGSZ) &&
         apply(cqcs_, CFG_BT_ATTR_CQC_HOPNUM, CFG_BT_ATTR_CQC_BA_PGSZ, CFG_BT_ATTR_CQC_BUF_PGSZ) &&
         apply(mpts_, CFG_BT_ATTR_MPT_HOPNUM, CFG_BT_ATTR_MPT_BA_PGSZ, CFG_BT_ATTR_MPT_BUF_PGSZ) &&
         apply(srqcs_, CFG_BT_ATTR_SRQC_HOPNUM, CFG_BT_ATTR_SRQC_BA_PGSZ,
               CFG_BT_ATTR_SRQC_BUF_PGSZ);
}

bool Contexts::execute(const MailboxPost& post) {
  command_.assert_held();
  const MailboxOp op = hr_reg_read(post, MB_CMD);
  const u32 tag = hr_reg_read(post, MB_TAG);
  const u64 in = hr_reg_read(post, MB_IN_PARAM);
  const u64 out = hr_reg_read(post, MB_OUT_PARAM);
  switch (op) {
    case MailboxOp::ModifyQpc:
      return modify_qp(tag, translate<const u8>(in));
    case MailboxOp::QueryQpc:
      return query_qp(tag, translate<u8>(out));
    case MailboxOp::CreateMpt:
      return create(command_, regions_, mpts_, tag, *translate<const Mpt>(in), tag,
                    *translate<const Mpt>(in), device_.counters);
    case MailboxOp::QueryMpt:
      return query(regions_, mpts_, tag, *translate<Mpt>(out));
    case MailboxOp::DestroyMpt:
      return destroy<Mpt>(regions_, mpts_, tag);
    case MailboxOp::CreateCqc:
      return create_cq(tag, *translate<const Cqc>(in));
    case MailboxOp::ModifyCqc:
      return modify_cq(tag, *translate<const Change<Cqc>>(in));
    case MailboxOp::QueryCqc:
      return query(cqs_, cqcs_, tag, *translate<Cqc>(out));
    case MailboxOp::DestroyCqc:
      return destroy_cq(tag);
    case MailboxOp::CreateSrqc:
      return create_srq(tag, *translate<const Srqc>(in));
    case MailboxOp::ModifySrqc:
      return modify_srq(tag, *translate<const Change<Srqc>>(in));
    case MailboxOp::QuerySrqc:
      return query(srqs_, srqcs_, tag, *translate<Srqc>(out));
    case MailboxOp::DestroySrqc:
      return destroy<Srqc>(srqs_, srqcs_, tag);
    case MailboxOp::CreateCeqc:
      return tag < ceq_count_ &&
             event_queues_[tag].open(*translate<const Eqc>(in), eqe_size(sizeof(Ceqe)));
    case MailboxOp::DestroyCeqc:
      return tag < ceq_count_ && event_queues_[tag].close();
    case MailboxOp::CreateAeqc:
      return aeq().open(*translate<const Eqc>(in), eqe_size(sizeof(Aeqe)));
    case MailboxOp::DestroyAeqc:
      return aeq().close();
    case MailboxOp::CreateCounterSet:
      return counter_sets_.create(tag);
    case MailboxOp::QueryCounterSet:
      return counter_sets_.query(tag, *translate<CounterValues>(out));
    case MailboxOp::DestroyCounterSet:
      return counter_sets_.destroy(tag);
    case MailboxOp::QueryFailures: {
      const os::BhGuard bh;
      return device_.failures.read(static_cast<FailureList>(tag), *translate<FailureEntries>(out));
    }
    case MailboxOp::WriteQpcTimerBt0:
    case MailboxOp::WriteCqcTimerBt0:
    case MailboxOp::WriteScccBt0:
      return true;  // scratch memory, which the engine has no use for
    default:
      return announce(op, tag, in);
  }
}

bool Contexts::announce(MailboxOp op, u32 object, u64 address) {
  const struct {
    HemTable& hem;
    MailboxOp write;
    MailboxOp withdraw;
  } tables[] = {
      {qpcs_, MailboxOp::WriteQpcBt0, MailboxOp::DestroyQpcBt0},
      {cqcs_, MailboxOp::WriteCqcBt0, MailboxOp::DestroyCqcBt0},
      {mpts_, MailboxOp::WriteMptBt0, MailboxOp::DestroyMptBt0},
      {srqcs_, MailboxOp::WriteSrqcBt0, MailboxOp::DestroySrqcBt0},
  };
  for (const auto& table : tables) {
    for (u32 level = 0; level <= HemTable::kHops; level++) {
      if (op == at_level(table.write, level)) return table.hem.announce(level, object, address);
      if (op == at_level(table.withdraw, level)) return table.hem.announce(level, object, 0);
    }
  }
  return false;
}

bool Contexts::create_cq(u32 cqn, const Cqc& cqc) {
  const u32 ceqn = hr_reg_read(cqc, CQC_CEQN);
  if (hr_reg_read(cqc, CQC_CQ_ST) != CqState::Valid || ceqn >= ceq_count_ ||
      hr_reg_read(cqc, CQC_SHIFT) > device_.traits.log_cq_depth ||
      (!device_.traits.wide_entries && hr_reg_read(cqc, CQC_CQE_SIZE) != CqeSize::B32))
    return false;
  EventSource completions(command_, event_queues_[ceqn], cqn);
  EventSource errors(command_, aeq(), cqn);
  if (!completions || !errors ||
      !create(command_, cqs_, cqcs_, cqn, cqc, cqc, std::move(completions), std::move(errors),
              device_.counters))
    return false;
  if (device_.traits.keeps_cqs_armed) cq(cqn)->stay_armed();
  moderate(*cq(cqn), cqc);
  return true;
}

void Contexts::moderate(CompletionQueue& queue, const Cqc& cqc) const {
  const os::BhGuard bh;
  queue.moderate(hr_reg_read(cqc, CQC_CQ_MAX_CNT),
                 hr_reg_read(cqc, CQC_CQ_PERIOD) * (fast_clock_ ? 1 : kHip08PeriodUnits));
}

// The mainline driver never resets QP1, and destroys its CQ regardless.
bool Contexts::destroy_cq(u32 cqn) {
  QueuePair* const gsi = device_.qps.load(kGsiQpn);
  if (gsi && gsi->endpoint().rq.cq() == cq(cqn)) destroy_qp(*gsi);
  return destroy<Cqc>(cqs_, cqcs_, cqn);
}

bool Contexts::modify_cq(u32 cqn, const Change<Cqc>& change) {
  auto* stored = cqcs_.find<Cqc>(cqn);
  if (stored == nullptr || cq(cqn) == nullptr) return false;
  Cqc cqc = *stored;
  change.apply_to(cqc);
  if (change.selects(CQC_CQE_BA) &&
      (hr_reg_read(cqc, CQC_SHIFT) > device_.traits.log_cq_depth || !cq(cqn)->move_to(cqc)))
    return false;
  if (change.selects(CQC_CQ_MAX_CNT)) moderate(*cq(cqn), cqc);
  *stored = cqc;
  return true;
}

bool Contexts::create_srq(u32 srqn, const Srqc& srqc) {
  const bool xrc = hr_reg_read(srqc, SRQC_SRQ_TYPE);
  CompletionQueue* const xrc_cq = xrc ? cq(hr_reg_read(srqc, SRQC_XRC_CQN)) : nullptr;
  if (hr_reg_read(srqc, SRQC_SRQ_ST) != SrqState::Valid ||
      1U << hr_reg_read(srqc, SRQC_RQWS) > device_.traits.wqes.sges || (xrc && !xrc_cq))
    return false;
  EventSource events(command_, aeq(), srqn);
  if (!events ||
      !create(command_, srqs_, srqcs_, srqn, srqc, srqn, srqc, xrc_cq, std::move(events)))
    return false;
  if (xrc_cq) xrc_cq->users++;
  return true;
}

bool Contexts::modify_srq(u32 srqn, const Change<Srqc>& change) {
  auto* stored = srqcs_.find<Srqc>(srqn);
  SharedReceiveQueue* queue = srq(srqn);
  if (stored == nullptr || queue == nullptr) return false;
  change.apply_to(*stored);
  const os::BhGuard bh;
  if (change.selects(SRQC_WQE_BT_BA)) queue->move_to(*stored);
  if (change.selects(SRQC_LIMIT_WL)) queue->set_limit(hr_reg_read(*stored, SRQC_LIMIT_WL));
  return true;
}

void Contexts::clear() {
  command_.assert_held();
  for (u32 qpn = 0; QueuePair* qp = device_.qps.find_from(qpn); qpn++) {
    destroy_qp(*qp);
    command_.offer_cpu();
  }
  counter_sets_.clear();
  destroy_all(command_, srqs_);
  destroy_all(command_, cqs_);
  destroy_all(command_, regions_);
  for (EventQueue& queue : event_queues_) queue.close();
  for (HemTable* hem : {&qpcs_, &cqcs_, &srqcs_, &mpts_}) hem->clear();
}

}  // namespace hnsx::engine
