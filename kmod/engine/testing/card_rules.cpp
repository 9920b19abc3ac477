// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/testing/card_rules.hpp"

#include "engine/memory/dma.hpp"
#include "hw/banks.hpp"
#include "hw/change.hpp"
#include "hw/cqc.hpp"
#include "hw/eq.hpp"
#include "hw/mpt.hpp"
#include "hw/mtt.hpp"
#include "hw/qpc.hpp"
#include "hw/srqc.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

constexpr const char* kExtension = "an extension";
constexpr const char* kShortTable = "a table that shares its page";
constexpr const char* kWrongBank = "a number in the wrong bank";

template <class Context, class... Root>
const char* check_roots(const Context& context, Root... root) {
  return ((hr_reg_read(context, root) % kPageSize != 0) || ...) ? kShortTable : nullptr;
}

bool lies_in(Banks banks, u32 number, u32 count) { return (banks >> number % count & 1) != 0; }

const char* check_new_qp(u32 qpn, const Qpc& qpc, const hnsx_imitation& card) {
  const Service service = hr_reg_read(qpc, QPC_TST);
  if (service == Service::Uc) return kExtension;
  if (qpn == kGsiQpn || hr_reg_read(qpc, QPC_XRC_QP_TYPE)) return nullptr;
  const bool limited = card.limited_banks && service == Service::Ud;
  const Banks banks =
      qp_banks_for(hr_reg_read(qpc, QPC_TX_CQN)) & (limited ? kLimitedQpBanks : kAllQpBanks);
  return lies_in(banks, qpn, kQpBanks) ? nullptr : kWrongBank;
}

// Each half of the mailbox is only as long as the card's QPC.
const char* check_qp(u32 qpn, const u8* mailbox, bool at_once, const hnsx_imitation& card) {
  const auto& value = *reinterpret_cast<const Qpc*>(mailbox);
  const auto& keep =
      *reinterpret_cast<const Qpc*>(mailbox + (card.hip08 ? kQpcBaseSize : sizeof(Qpc)));
  const auto selects = [&keep](auto... field) { return ((hr_reg_read(keep, field) == 0) && ...); };

  if (!card.hip08 &&
      (hr_reg_read(value, QPCEX_NETNS) != 0 || hr_reg_read(value, QPCEX_SEND_STATES) ||
       hr_reg_read(value, QPCEX_STATUS_EN) || hr_reg_read(value, QPCEX_COUNTER_SET) != 0 ||
       hr_reg_read(value, QPCEX_FLUSH_EN) || hr_reg_read(value, QPCEX_SR_DEPTH) != 0))
    return kExtension;
  if (at_once && !selects(QPC_WQE_SGE_BA, QPC_RQ_CUR_BLK_ADDR, QPC_SQ_CUR_BLK_ADDR,
                          QPC_SQ_CUR_SGE_BLK_ADDR, QPC_RX_SQ_CUR_BLK_ADDR))
    return "a move of part of a buffer";
  if (selects(QPC_SQ_SHIFT) && hr_reg_read(value, QPC_QP_ST) == QpState::Init)
    return check_new_qp(qpn, value, card);
  return check_roots(value, QPC_WQE_SGE_BA);
}

const char* check_cq(u32 cqn, const Cqc& cqc, const hnsx_imitation& card) {
  if (hr_reg_read(cqc, CQC_TIMESTAMPS) || hr_reg_read(cqc, CQC_OVER_IGNORE)) return kExtension;
  if (card.limited_banks && !lies_in(kLimitedCqBanks, cqn, kCqBanks)) return kWrongBank;
  return check_roots(cqc, CQC_CQE_BA);
}

const char* check_region(const Mpt& mpt) {
  if (hr_reg_read(mpt, MPT_MR_MW)) return "a memory window";
  if (hr_reg_read(mpt, MPT_ZBVA) || hr_reg_read(mpt, MPT_FLUSH_EN) ||
      hr_reg_read(mpt, MPT_ON_DEMAND) || hr_reg_read(mpt, MPT_PI))
    return kExtension;
  return hr_reg_read(mpt, MPT_PBL_HOP_NUM) != 0 ? check_roots(mpt, MPT_PBL_BA) : nullptr;
}

}  // namespace

const char* objection_to(const MailboxPost& post, bool at_once, const hnsx_imitation& card) {
  const u32 tag = hr_reg_read(post, MB_TAG);
  const u64 in = hr_reg_read(post, MB_IN_PARAM);
  switch (hr_reg_read(post, MB_CMD)) {
    case MailboxOp::ModifyQpc:
      return check_qp(tag, translate<const u8>(in), at_once, card);
    case MailboxOp::CreateCqc:
      return check_cq(tag, *translate<const Cqc>(in), card);
    case MailboxOp::ModifyCqc:
      return translate<const Change<Cqc>>(in)->selects(CQC_CQE_BA) ? kExtension : nullptr;
    case MailboxOp::CreateSrqc:
      return check_roots(*translate<const Srqc>(in), SRQC_WQE_BT_BA, SRQC_IDX_BT_BA);
    case MailboxOp::ModifySrqc:
      return translate<const Change<Srqc>>(in)->selects(SRQC_WQE_BT_BA) ? kExtension : nullptr;
    case MailboxOp::CreateMpt:
      return check_region(*translate<const Mpt>(in));
    case MailboxOp::CreateAeqc:
    case MailboxOp::CreateCeqc:
      return check_roots(*translate<const Eqc>(in), EQC_EQE_BA);
    default:
      return nullptr;
  }
}

}  // namespace hnsx::engine
