// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/control/command_processor.hpp"

#include "engine/control/capabilities.hpp"
#include "hw/extensions.hpp"
#include "hw/gmv.hpp"
#include "hw/port_counters.hpp"
#include "hw/registers.hpp"

namespace hnsx::engine {

using namespace hw;

namespace {

constexpr u32 kMailboxFailure = 2;

bool is_supported(const EntrySize& size) {
  return hr_reg_read(size, CFG_HEM_ENTRY_SIZE_TYPE) != SizedEntry::Qpc ||
         hr_reg_read(size, CFG_HEM_ENTRY_SIZE_VALUE) == sizeof(Qpc);
}

}  // namespace

// The other registers are 0, and may be read from an interrupt.
u32 CommandProcessor::read(u32 offset) {
  if (offset != kRegCmdqProducer && offset != kRegCmdqConsumer) return 0;
  const CommandContext::Guard guard(device_.command_context);
  return offset == kRegCmdqProducer ? producer_ : consumer_;
}

void CommandProcessor::write(u32 offset, u32 value) {
  const CommandContext::Guard guard(device_.command_context);
  switch (offset) {
    case kRegCmdqBaseLow:
      base_low_ = value;
      break;
    case kRegCmdqBaseHigh:
      base_high_ = value;
      break;
    case kRegCmdqDepth:
      depth_ = value * kCmdqDepthUnit;
      break;
    case kRegCmdqConsumer:
      consumer_ = value;
      break;
    case kRegCmdqProducer:
      producer_ = value;
      if (hook && hook->is_stalled()) break;
      while (std::max(producer_, consumer_) < depth_ && consumer_ != producer_) run_chain_locked();
      break;
    default:
      break;
  }
}

void CommandProcessor::run_chain_locked() {
  device_.command_context.assert_held();
  auto* ring = translate<CommandDescriptor>(u64{base_high_} << 32 | base_low_);
  const auto descriptor = [&](u32 index) -> auto& { return ring[(consumer_ + index) % depth_]; };
  const u32 posted = (producer_ + depth_ - consumer_) % depth_;

  std::array<CommandBody, kLongestChain> bodies;
  u32 length = 0;
  bool unfinished = true;
  for (; unfinished && length < std::min(posted, kLongestChain); length++) {
    bodies[length] = descriptor(length).body;
    unfinished = hr_reg_read(descriptor(length).header, CMD_FLAG_NEXT);
  }

  const CommandStatus status = unfinished
                                   ? CommandStatus::BadChain
                                   : execute_locked(descriptor(0).header, {bodies.data(), length});
  for (u32 index = 0; index < length; index++) {
    descriptor(index).body = bodies[index];
    hr_reg_write(descriptor(index).header, CMD_RETVAL, status);
  }
  consumer_ = (consumer_ + length) % depth_;
}

CommandStatus CommandProcessor::execute_locked(const CommandHeader& header,
                                               std::span<CommandBody> bodies) {
  device_.command_context.assert_held();
  CommandBody& body = bodies.front();
  const Command command = hr_reg_read(header, CMD_OPCODE);
  if (const auto status = hook ? hook->intercept(header, bodies) : std::nullopt) return *status;
  switch (command) {
    case Command::PostMailbox:
      return post_mailbox_locked(std::bit_cast<MailboxPost>(body));
    case Command::SyncMailbox:
      return status_if(run_mailbox_locked(std::bit_cast<MailboxPost>(body), true));
    case Command::QueryMailboxStatus:
      return read_mailbox_status_locked(body);
    case Command::ConfigureGmvEntry:
      return set_gid_locked(bodies);
    case Command::ConfigureHome:
      device_.set_home(hr_reg_read(std::bit_cast<Home>(body), HOME_NETNS));
      return CommandStatus::Success;
    case Command::ConfigureTableShapes:
      return status_if(contexts_.reshape(std::bit_cast<TableShapes>(body)));
    case Command::ConfigureEntrySize:
      return status_if(is_supported(std::bit_cast<EntrySize>(body)));
    case Command::ConfigureGlobal:
      return status_if(hr_reg_read(std::bit_cast<GlobalParameters>(body),
                                   CFG_GLOBAL_PARAM_UDP_PORT) == kRoceUdpPort);
    case Command::FunctionClear:
      if (!hr_reg_read(header, CMD_FLAG_WR)) clear_function_locked();
      return answer(bodies.first(1), only(FUNC_CLEAR_RST_FUN_DONE, true));
    case Command::QueryClock:
      return answer(bodies, only(CLOCK_TICKS, hnsx_now()));
    case Command::QueryCounters:
      return read_port_counters(bodies);
    // These set up parts of silicon for which the kernel's network stack and heap stand in.
    case Command::SwitchParameters:
    case Command::AllocateResources:
    case Command::ConfigureLinkTable:
    case Command::ConfigureGmvPage:
    case Command::ClearExtendedDoorbells:
      return CommandStatus::Success;
    default:
      return describe(device_.settings, command, contexts_.ceq_count(), bodies);
  }
}

bool CommandProcessor::run_mailbox_locked(const MailboxPost& post, bool at_once) {
  device_.command_context.assert_held();
  return hook ? hook->run_mailbox(post, at_once) : contexts_.execute(post);
}

// The mailbox is busy until the event that ends its last operation has found room in the AEQ.
CommandStatus CommandProcessor::post_mailbox_locked(const MailboxPost& post) {
  device_.command_context.assert_held();
  if (contexts_.aeq().owes_mailbox_done()) return CommandStatus::Timeout;
  CommandContext& context = device_.command_context;
  context.take_shortage();
  mailbox_status_ = run_mailbox_locked(post, false) ? kMailboxSuccess : kMailboxFailure;
  if (context.take_shortage() && device_.traits.reports_shortage)
    mailbox_status_ = kMailboxNoMemory;

  const os::BhGuard bh;  // so that the interrupt comes now, and not from ksoftirqd
  if (hr_reg_read(post, MB_EVENT_EN))
    contexts_.aeq().post_mailbox_done(hr_reg_read(post, MB_TOKEN), mailbox_status_);
  return CommandStatus::Success;
}

CommandStatus CommandProcessor::read_mailbox_status_locked(CommandBody& body) {
  device_.command_context.assert_held();
  MailboxStatus status{};
  hr_reg_write(status, MB_ST_COMPLETE, mailbox_status_);
  hr_reg_write(status, MB_ST_HW_RUN, contexts_.aeq().owes_mailbox_done());
  body = std::bit_cast<CommandBody>(status);
  return CommandStatus::Success;
}

CommandStatus CommandProcessor::set_gid_locked(std::span<const CommandBody> bodies) {
  device_.command_context.assert_held();
  if (bodies.size() != 2) return CommandStatus::BadChain;
  const auto a = std::bit_cast<GmvEntryA>(bodies[0]);
  const auto b = std::bit_cast<GmvEntryB>(bodies[1]);
  const u32 vlan =
      hr_reg_read(a, GMV_TB_A_VF_VLAN_EN) ? hr_reg_read(a, GMV_TB_A_VF_VLAN_ID) : kNoVlan;
  return status_if(device_.gids.set(
      hr_reg_read(b, GMV_TB_B_SGID_IDX),
      usable_gid(hr_reg_read(a, GMV_TB_A_VF_SGID), hr_reg_read(a, GMV_TB_A_VF_SGID_TYPE)), vlan,
      {hr_reg_read(b, GMV_TB_B_NETNS), hr_reg_read(b, GMV_TB_B_IFINDEX)}));
}

// Of silicon's counters, the engine keeps only the totals.
CommandStatus CommandProcessor::read_port_counters(std::span<CommandBody> bodies) const {
  if (bodies.size() != kPortCounterBodies) return CommandStatus::BadChain;
  PortCounters values{};
  values[kRxPacketsCounter] = device_.counters.read(Counter::RxPackets);
  values[kTxPacketsCounter] = device_.counters.read(Counter::TxPackets);
  std::ranges::copy(std::bit_cast<PortCounterBodies>(values), bodies.begin());
  return CommandStatus::Success;
}

void CommandProcessor::wipe() {
  const CommandContext::Guard guard(device_.command_context);
  clear_function_locked();
  depth_ = producer_ = consumer_ = 0;
  if (hook) hook->on_reset();
}

void CommandProcessor::clear_function_locked() {
  device_.command_context.assert_held();
  contexts_.clear();
  device_.gids.clear();
}

}  // namespace hnsx::engine
