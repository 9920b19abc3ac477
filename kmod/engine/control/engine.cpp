// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/control/engine.hpp"

#include "hw/registers.hpp"

namespace hnsx::engine {

using namespace hw;

Engine::~Engine() {
  commands_.wipe();
  // A turn that began before may still be looking at its retired QP.
  hnsx_rcu_synchronize();
}

void Engine::write32(u32 offset, u32 value) {
  if (offset < kRegEventEnable) return commands_.write(offset, value);
  if (EventQueue* queue = contexts_.event_queue((offset - kRegEventEnable) / sizeof(u32)))
    queue->enable(value != 0);
}

void Engine::write64(u32 offset, u64 value) {
  if (offset == kRegDoorbell) ring(std::bit_cast<Doorbell>(value));
  if (offset == kRegEqDoorbell) ring(std::bit_cast<EqDoorbell>(value));
  if (offset == kRegPageDoorbell) ring(std::bit_cast<PageDoorbell>(value));
}

void Engine::ring(const PageDoorbell& doorbell) {
  const os::RcuGuard reader;
  if (QueuePair* qp = state_.qps.load(hr_reg_read(doorbell, PAGE_DB_QPN)))
    qp->answer_page_fault(hr_reg_read(doorbell, PAGE_DB_TOKEN),
                          hr_reg_read(doorbell, PAGE_DB_ANSWER));
}

void Engine::wait_for_copies(u32 key) {
  const os::RcuGuard reader;
  if (Region* region = contexts_.region(key)) region->wait_for_copies();
}

void Engine::ring(const Doorbell& doorbell) {
  const os::RcuGuard reader;
  const u32 tag = hr_reg_read(doorbell, DB_TAG);
  const u32 producer = hr_reg_read(doorbell, DB_PI);
  switch (const DoorbellCommand command = hr_reg_read(doorbell, DB_CMD)) {
    case DoorbellCommand::Sq:
      if (QueuePair* qp = state_.qps.load(tag)) qp->ring_send(producer);
      return;
    case DoorbellCommand::Rq:
      if (QueuePair* qp = state_.qps.load(tag)) qp->ring_receive(producer);
      return;
    case DoorbellCommand::Srq:
      if (SharedReceiveQueue* srq = contexts_.srq(tag)) srq->ring(producer);
      return;
    case DoorbellCommand::CqConsume:
    case DoorbellCommand::CqArm:
      if (CompletionQueue* cq = contexts_.cq(tag)) {
        cq->consumed_up_to(hr_reg_read(doorbell, DB_CQ_CI));
        if (command == DoorbellCommand::CqArm)
          cq->arm(hr_reg_read(doorbell, DB_CQ_NOTIFY) ? CqArm::NextSolicited : CqArm::Next);
      }
      return;
  }
}

void Engine::ring(const EqDoorbell& doorbell) {
  const bool aeq = hr_reg_read(doorbell, EQ_DB_CMD) < EqDoorbellCommand::Ceq;
  EventQueue* queue =
      aeq ? &contexts_.aeq() : contexts_.event_queue(hr_reg_read(doorbell, EQ_DB_TAG));
  if (queue) queue->consumed_up_to(hr_reg_read(doorbell, EQ_DB_CI));
}

u32 Engine::vectors() const { return kFirstCeqVector + contexts_.ceq_count(); }

// The abnormal vector has no queue: nothing that it reports can happen to the engine.
EventQueue* Engine::queue_of(u32 vector) {
  if (vector == kAbnormalVector || vector >= vectors()) return nullptr;
  return vector == kAeqVector ? &contexts_.aeq() : contexts_.event_queue(vector - kFirstCeqVector);
}

Errno Engine::request_irq(u32 vector, EventQueue::Interrupt interrupt) {
  if (EventQueue* queue = queue_of(vector)) queue->connect(interrupt);
  if (vector == kAbnormalVector && commands_.hook) commands_.hook->connect_abnormal(interrupt);
  return vector < vectors() ? Errno::Ok : Errno::Invalid;
}

void Engine::free_irq(u32 vector) {
  if (EventQueue* queue = queue_of(vector)) queue->disconnect();
  if (vector == kAbnormalVector && commands_.hook) commands_.hook->connect_abnormal({});
}

}  // namespace hnsx::engine
