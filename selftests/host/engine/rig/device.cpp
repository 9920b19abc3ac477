// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rig/device.hpp"

#include "hw/gmv.hpp"
#include "hw/ownership.hpp"
#include "hw/qpc.hpp"
#include "hw/registers.hpp"
#include "os/softirq.hpp"

namespace hnsx::test {

using namespace hw;

hnsx_engine* create_engine(hnsx_port& port, const bool& local_copy) {
  const hnsx_engine_settings settings{.local_copy = &local_copy, .name = nullptr, .log_objects = 0};
  return hnsx_engine_create(&port, &settings);
}

Device::Device(sim::Network& network, const Gid& address, bool local_copy)
    : port_(network, address), local_copy_(local_copy), engine_(create_engine(port_, local_copy_)) {
  sim::require(engine_ != nullptr, "an engine can be made");
  hnsx_engine_write32(engine_, kRegCmdqBaseLow, dma_of(commands_.data()));
  hnsx_engine_write32(engine_, kRegCmdqBaseHigh, dma_of(commands_.data()) >> 32);
  hnsx_engine_write32(engine_, kRegCmdqDepth, kCommandDepth / kCmdqDepthUnit);
  shape_tables();
  set_address(0, address);
  open(aeq_, MailboxOp::CreateAeqc, kAeqVector, os::call<Device, &Device::drain_aeq>);
  open(ceq_, MailboxOp::CreateCeqc, kFirstCeqVector, os::call<Device, &Device::drain_ceq>);
  mask_interrupts(false);
  port_.receive = [this](Bytes& frame) {
    hnsx_engine_receive(engine_, sim::arrival_of(frame), &port_.ingress);
  };
  port_.receive_batch = [this](Bytes& frame, u32 each) {
    hnsx_engine_receive(engine_, sim::arrival_of_batch(frame, each), &port_.ingress);
  };
  port_.frame_left = [this](u32 socket, u32 queued) {
    hnsx_engine_frame_left(engine_, socket, queued);
  };
}

Device::~Device() {
  port_.receive = {};
  port_.receive_batch = {};
  port_.frame_left = {};
  for (const u32 vector : {kAeqVector, kFirstCeqVector}) hnsx_engine_free_irq(engine_, vector);
  hnsx_engine_destroy(engine_);
}

CommandStatus Device::command(Command opcode, std::span<CommandBody> bodies) {
  const u32 first = producer_;
  for (const CommandBody& body : bodies) {
    CommandHeader header{};
    hr_reg_write(header, CMD_OPCODE, opcode);
    hr_reg_write(header, CMD_FLAG_NEXT, &body != &bodies.back());
    commands_[producer_] = {header, body};
    producer_ = (producer_ + 1) % kCommandDepth;
  }
  hnsx_engine_write32(engine_, kRegCmdqProducer, producer_);
  sim::require(hnsx_engine_read32(engine_, kRegCmdqConsumer) == producer_,
               "commands are answered inline");
  for (size_t i = 0; i < bodies.size(); i++)
    bodies[i] = commands_[(first + i) % kCommandDepth].body;
  return hr_reg_read(commands_[first].header, CMD_RETVAL);
}

template <class... Body>
void Device::configure(Command opcode, const Body&... parts) {
  CommandBody bodies[] = {std::bit_cast<CommandBody>(parts)...};
  sim::require(command(opcode, bodies) == CommandStatus::Success, "a valid command succeeds");
}

bool Device::mailbox(MailboxOp op, u32 tag, const void* in, void* out) {
  MailboxPost post{};
  hr_reg_write(post, MB_CMD, op);
  hr_reg_write(post, MB_TAG, tag);
  hr_reg_write(post, MB_IN_PARAM, dma_of(in));
  hr_reg_write(post, MB_OUT_PARAM, dma_of(out));
  configure(Command::PostMailbox, post);

  CommandBody status{};
  command(Command::QueryMailboxStatus, {&status, 1});
  return hr_reg_read(std::bit_cast<MailboxStatus>(status), MB_ST_COMPLETE) == kMailboxSuccess;
}

u64 Device::counter(Counter counter, u32 set) {
  return query<CounterValues>(MailboxOp::QueryCounterSet, set).of(counter);
}

std::vector<FailureEntry> Device::failures(FailureList list) {
  const auto entries = query<FailureEntries>(MailboxOp::QueryFailures, static_cast<u32>(list));
  std::vector<FailureEntry> used(entries.begin(), entries.end());
  std::erase_if(
      used, [](const auto& entry) { return hr_reg_read(entry, FAILURE_REASON) == Reason::None; });
  return used;
}

void Device::ring(u64 doorbell) { hnsx_engine_write64(engine_, kRegDoorbell, doorbell); }

void Device::answer(const Fault& fault, PageAnswer answer) {
  PageDoorbell doorbell{};
  hr_reg_write(doorbell, PAGE_DB_QPN, fault.qpn);
  hr_reg_write(doorbell, PAGE_DB_TOKEN, fault.token);
  hr_reg_write(doorbell, PAGE_DB_ANSWER, answer);
  hnsx_engine_write64(engine_, kRegPageDoorbell, std::bit_cast<u64>(doorbell));
}

void Device::mask_interrupts(bool masked) {
  for (u32 eqn = 0; eqn < hnsx_engine_vectors(engine_) - kAeqVector; eqn++)
    hnsx_engine_write32(engine_, kRegEventEnable + eqn * sizeof(u32), !masked);
}

u32 Device::new_object(MailboxOp bt0) {
  const u32 number = next_number_++;
  const u32 chunk = number / (kPageSize / (bt0 == MailboxOp::WriteQpcBt0 ? sizeof(Qpc) : 64));
  const u32 indices[] = {chunk >> (kPageShift - kMttEntryShift), chunk};
  for (u32 level = 0; level < std::size(indices); level++) {
    const Page& page = hem_[{static_cast<u32>(bt0), level, indices[level]}];
    sim::require(mailbox(at_level(bt0, level), number, &page), "HEM can be announced");
  }
  return number;
}

void Device::shape_tables() {
  TableShapes shapes{};
  hr_reg_write(shapes, CFG_BT_ATTR_QPC_HOPNUM, 1);
  hr_reg_write(shapes, CFG_BT_ATTR_CQC_HOPNUM, 1);
  hr_reg_write(shapes, CFG_BT_ATTR_MPT_HOPNUM, 1);
  hr_reg_write(shapes, CFG_BT_ATTR_SRQC_HOPNUM, 1);
  configure(Command::ConfigureTableShapes, shapes);
}

void Device::set_address(u8 index, const Gid& gid, const hnsx_location& netdev) {
  port_.netdevs.push_back(netdev);
  GmvEntryA a{};
  hr_reg_write(a, GMV_TB_A_VF_SGID, gid);
  hr_reg_write(a, GMV_TB_A_VF_SGID_TYPE, is_ipv4(gid) ? GidType::Ipv4 : GidType::Ipv6);
  GmvEntryB b{};
  hr_reg_write(b, GMV_TB_B_SGID_IDX, index);
  hr_reg_write(b, GMV_TB_B_IFINDEX, netdev.ifindex);
  hr_reg_write(b, GMV_TB_B_NETNS, netdev.netns);
  configure(Command::ConfigureGmvEntry, a, b);
}

void Device::set_home(u64 netns) {
  Home home{};
  hr_reg_write(home, HOME_NETNS, netns);
  configure(Command::ConfigureHome, home);
}

void Device::open(EventRing& ring, MailboxOp create, u32 vector, void (*handler)(void*)) {
  Eqc eqc{};
  hr_reg_write(eqc, EQC_EQ_ST, EqState::Valid);
  hr_reg_write(eqc, EQC_EQE_HOP_NUM, 1);
  hr_reg_write(eqc, EQC_EQE_BA, ring.entries.table());
  hr_reg_write(eqc, EQC_SHIFT, log2_ceil(kEqDepth));
  hr_reg_write(eqc, EQC_EQE_SIZE, EqeSize::B64);
  sim::require(
      mailbox(create, 0, &eqc) && hnsx_engine_request_irq(engine_, vector, handler, this) == 0,
      "an EQ can be made");
}

template <class Entry, unsigned Owner, class Collect>
void Device::drain(EventRing& ring, Bit<Entry, Owner> owner, EqDoorbellCommand done,
                   Collect collect) {
  for (;; ring.consumer++) {
    const auto& entry =
        *reinterpret_cast<const Entry*>(ring.entries.at(ring.consumer % kEqDepth * kWideEqeSize));
    if (!is_published(entry, owner, ring.consumer, kEqDepth)) break;
    collect(entry);
  }
  EqDoorbell doorbell{};
  hr_reg_write(doorbell, EQ_DB_CMD, done);
  hr_reg_write(doorbell, EQ_DB_CI, ring.consumer);
  hnsx_engine_write64(engine_, kRegEqDoorbell, std::bit_cast<u64>(doorbell));
}

void Device::drain_aeq() {
  drain(aeq_, AEQE_OWNER, EqDoorbellCommand::Aeq, [this](const Aeqe& aeqe) {
    const AsyncEvent event{hr_reg_read(aeqe, AEQE_EVENT_TYPE),
                           hr_reg_read(aeqe, AEQE_EVENT_QUEUE_NUM)};
    if (event.type != Event::PageFault) return events.push_back(event);
    faults.push_back({event.queue, hr_reg_read(aeqe, AEQE_CMD_TOKEN),
                      hr_reg_read(aeqe, AEQE_FAULT_WRITES),
                      *reinterpret_cast<const PageFault*>(&aeqe + 1)});
  });
}

void Device::drain_ceq() {
  drain(ceq_, CEQE_OWNER, EqDoorbellCommand::Ceq,
        [this](const Ceqe& ceqe) { completion_events.push_back(hr_reg_read(ceqe, CEQE_CQN)); });
}

}  // namespace hnsx::test
