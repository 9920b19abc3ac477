// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/testing/card.hpp"

#include "engine/testing/card_limits.hpp"
#include "engine/testing/card_rules.hpp"
#include "hw/congestion.hpp"
#include "hw/registers.hpp"
#include "os/log.h"

namespace hnsx::engine {

using namespace hw;

namespace {

// Of the engine's indices, a card is known to show only this one, and only modulo the depth.
void hide_indices(Qpc& qpc) {
  hr_reg_write(qpc, QPC_RETRY_MSG_MSN,
               hr_reg_read(qpc, QPC_RETRY_MSG_MSN) % (1U << hr_reg_read(qpc, QPC_SQ_SHIFT)));
  hr_reg_clear(qpc, QPC_SQ_PRODUCER_IDX);
  hr_reg_clear(qpc, QPC_SQ_CONSUMER_IDX);
  hr_reg_clear(qpc, QPC_RQ_PRODUCER_IDX);
  hr_reg_clear(qpc, QPC_RQ_CONSUMER_IDX);
}

}  // namespace

// Firmware's own congestion parameters are not public. These differ from byte to byte.
ImitatedCard::ImitatedCard(Engine& engine, const hnsx_imitation& imitation)
    : watch(engine.state(), imitation), engine_(engine), imitation_(imitation) {
  congestion_parameters_.fill({{{0x01020304, 0x05060007, 0x02030405, 0x06070809}}});
}

std::optional<CommandStatus> ImitatedCard::execute(const CommandHeader& header,
                                                   std::span<CommandBody> bodies) {
  const Command command = hr_reg_read(header, CMD_OPCODE);
  if (command >= Command::QueryExtensions) return CommandStatus::Unknown;
  if (const auto status = imitation_.hip08
                              ? execute_on_hip08(command, bodies)
                              : execute_on_hip09(command, hr_reg_read(header, CMD_FLAG_WR), bodies))
    return status;
  return describe_card(imitation_, engine_.state().settings, command,
                       engine_.contexts().ceq_count(), bodies);
}

std::optional<CommandStatus> ImitatedCard::execute_on_hip08(Command command,
                                                            std::span<CommandBody> bodies) {
  const CommandBody& body = bodies.front();
  switch (command) {
    case Command::ConfigureSgid: {
      const auto entry = std::bit_cast<SgidEntry>(body);
      const Gid gid = usable_gid(hr_reg_read(entry, CFG_SGID_TB_VF_SGID),
                                 hr_reg_read(entry, CFG_SGID_TB_VF_SGID_TYPE));
      return status_if(engine_.state().gids.set(hr_reg_read(entry, CFG_SGID_TB_TABLE_IDX), gid,
                                                OwnAddress::kAnyVlan));
    }
    case Command::ConfigureSmac:  // the netdev supplies it
      return CommandStatus::Success;
    case Command::ConfigureGlobal:
      engine_.contexts().set_fast_clock(
          hr_reg_read(std::bit_cast<GlobalParameters>(body), CFG_GLOBAL_PARAM_1US_CYCLES) == 0);
      return {};
    case Command::ResetScccCleared:
    case Command::ClearSccc:
      return CommandStatus::Success;
    case Command::QueryScccCleared:
      return answer(bodies.first(1), only(SCCC_CLR_DONE, 1));
    // These came with hip09.
    case Command::QueryFunctionInfo:
    case Command::QueryVfCapabilities:
    case Command::QueryVfResources:
    case Command::QueryCounters:
    case Command::ConfigureEntrySize:
    case Command::ConfigureGmvPage:
    case Command::ConfigureGmvEntry:
    case Command::SyncMailbox:
      return CommandStatus::Unknown;
    default:
      return {};
  }
}

std::optional<CommandStatus> ImitatedCard::execute_on_hip09(Command command, bool reads,
                                                            std::span<CommandBody> bodies) {
  CommandBody& body = bodies.front();
  if (command == Command::QueryEccError) return answer(bodies, ecc.report());
  if (command == Command::ConfigureGmvPage) {
    auto page = std::bit_cast<GmvPage>(body);
    ecc.see(page, reads);
    return answer(bodies, page);
  }
  for (u32 algorithm = 0; algorithm < kCongestionAlgorithms; algorithm++) {
    if (command != parameters_command(static_cast<Congestion>(algorithm))) continue;
    if (!reads) congestion_parameters_[algorithm] = body;
    return answer(bodies, congestion_parameters_[algorithm]);
  }
  return {};
}

bool ImitatedCard::run_mailbox(const MailboxPost& post, bool at_once) {
  if (const char* objection = objection_to(post, at_once, imitation_)) {
    hnsx_warn("mailbox %#x asks a card for %s", static_cast<u32>(hr_reg_read(post, MB_CMD)),
              objection);
    return false;
  }
  if (const auto done = imitation_.hip08 ? std::nullopt : ecc.see(post)) return *done;
  if (!engine_.contexts().execute(post)) return false;
  if (hr_reg_read(post, MB_CMD) == MailboxOp::QueryQpc)
    hide_indices(*translate<Qpc>(hr_reg_read(post, MB_OUT_PARAM)));
  return true;
}

// The engine fetches a direct WQE from the ring all the same.
void ImitatedCard::write_dwqe(u32 qpn, std::span<const u64> words) {
  SendWqe wqe{};
  __builtin_memcpy(&wqe, words.data(), std::min(words.size_bytes(), sizeof(wqe)));
  auto doorbell = std::bit_cast<Doorbell>(words.front());
  const bool direct = hr_reg_read(wqe, DWQE_FLAG);
  if (direct ? words.size_bytes() != sizeof(wqe)
             : words.size() != 1 || hr_reg_read(doorbell, DB_TAG) != qpn)
    return hnsx_warn("the page of QP %u got neither its doorbell nor a direct WQE", qpn);
  if (direct) {
    doorbell = {};
    hr_reg_write(doorbell, DB_TAG, qpn);
    hr_reg_write(doorbell, DB_PI, hr_reg_read(wqe, DWQE_PI));
  }
  engine_.write64(kRegDoorbell, std::bit_cast<u64>(doorbell));
}

}  // namespace hnsx::engine
