// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/objects/events.hpp"

#include "driver/fw/ecc.hpp"
#include "driver/objects/cq.hpp"
#include "driver/objects/mr.hpp"
#include "driver/objects/qp.hpp"
#include "driver/objects/srq.hpp"

namespace hnsx::driver {
namespace {

constexpr u32 kAeqOverflow = 1 << 0;  // in kRegAbnormalStatus

// An event can outlive its object.
template <class T>
void deliver(const Directory<T>& directory, u32 number, hnsx_event event) {
  if (T* const object = directory.find(number)) object->on_event(event);
}

// Null for an event that is no error.
constexpr const char* error_named_by(hw::Event event) {
  using enum hw::Event;
  // clang-format off
  switch (event) {
    case QpFatal:            return "fatal error on QP";
    case QpInvalidRequest:   return "invalid request to QP";
    case QpAccessError:      return "access error on QP";
    case XrcDomainViolation: return "XRC domain violation on QP";
    case InvalidXrcHeader:   return "invalid XRC header to QP";
    case SrqFatal:           return "fatal error on SRQ";
    case CqAccessError:      return "access error on CQ";
    case CqOverflow:         return "overflow of CQ";
    case CommEstablished:
    case SqDrained:
    case SrqLimitReached:
    case LastWqeReached:
    case MailboxDone:        return nullptr;
    default:                 return "unknown event on queue";
  }
  // clang-format on
}

}  // namespace

Errno Events::start(const Caps& caps, DmaPool& pool) {
  workqueue_.reset(hnsx_workqueue_create("hnsx"));
  if (!workqueue_) return Errno::NoMemory;
  if (caps.has(hw::Extension::OnDemand)) {
    paging_queue_.reset(hnsx_workqueue_create_parallel("hnsx_paging"));
    if (!paging_queue_) return Errno::NoMemory;
  }
  RETURN_IF_FAILED(queues_.reserve(caps.ceqs + 1));

  const auto completion = [](void* self, const void* entry) {
    static_cast<Events*>(self)->on_completion(*static_cast<const hw::Ceqe*>(entry));
  };
  const auto async = [](void* self, const void* entry) {
    static_cast<Events*>(self)->on_async(*static_cast<const hw::Aeqe*>(entry));
  };
  for (u32 eqn = 0; eqn < caps.ceqs; eqn++)
    queues_.emplace_back(bus_, Eq::Kind::Completion, eqn, caps.ceq, completion, this);
  queues_.emplace_back(bus_, Eq::Kind::Async, caps.ceqs, caps.aeq, async, this);
  for (Eq& queue : queues_) RETURN_IF_FAILED(queue.start(pool, mailbox_));

  ASSIGN_OR_RETURN(abnormal_, bus_.request_interrupt(hw::kAbnormalVector,
                                                     os::call<Events, &Events::on_abnormal>, this));
  set_abnormal_enabled(true);
  mailbox_.use_events(true);
  return Errno::Ok;
}

void Events::stop() {
  mailbox_.use_events(false);
  if (abnormal_ && bus_.is_running()) set_abnormal_enabled(false);
  abnormal_ = {};
  queues_.clear();
  workqueue_.reset();
  paging_queue_.reset();
}

void Events::synchronize() {
  for (Eq& queue : queues_) queue.synchronize();
}

void Events::fail_device() {
  u32 number = 0;
  const auto fail_next = [&] {
    Qp* const qp = qps.find_from(number);
    if (qp) qp->request_flush();
    return qp != nullptr;
  };
  while (queues_[0].as_handler(fail_next)) number++;
  notify(device_owner_, HNSX_EVENT_DEVICE_FATAL);
}

void Events::on_completion(const hw::Ceqe& ceqe) {
  deliver(cqs, hr_reg_read(ceqe, hw::CEQE_CQN), HNSX_EVENT_CQ_COMPLETION);
}

void Events::on_async(const hw::Aeqe& aeqe) {
  const hw::Event event = hr_reg_read(aeqe, hw::AEQE_EVENT_TYPE);
  const u32 number = hr_reg_read(aeqe, hw::AEQE_EVENT_QUEUE_NUM);
  if (const char* error = device_.caps().is_card() ? error_named_by(event) : nullptr)
    hnsx_log_notice(bus_.log(), "%s %u (event %#x, subtype %u)", error, number,
                    static_cast<u32>(event), hr_reg_read(aeqe, hw::AEQE_SUB_TYPE));
  switch (event) {
    case hw::Event::MailboxDone:
      return mailbox_.on_done(hr_reg_read(aeqe, hw::AEQE_CMD_TOKEN),
                              hr_reg_read(aeqe, hw::AEQE_CMD_STATUS));
    case hw::Event::CommEstablished:
      return deliver(qps, number, HNSX_EVENT_QP_ESTABLISHED);
    case hw::Event::PageFault:
      if (!paging_queue_) break;
      return Mr::on_page_fault(device_, aeqe);
    case hw::Event::SqDrained:
      return deliver(qps, number, HNSX_EVENT_QP_DRAINED);
    case hw::Event::QpFatal:
      return deliver(qps, number, HNSX_EVENT_QP_FATAL);
    case hw::Event::QpInvalidRequest:
      return deliver(qps, number, HNSX_EVENT_QP_INVALID_REQUEST);
    case hw::Event::QpAccessError:
    case hw::Event::XrcDomainViolation:
    case hw::Event::InvalidXrcHeader:
      return deliver(qps, number, HNSX_EVENT_QP_ACCESS_ERROR);
    case hw::Event::LastWqeReached:
      return deliver(qps, number, HNSX_EVENT_QP_LAST_WQE);
    case hw::Event::SrqLimitReached:
      return deliver(srqs, number, HNSX_EVENT_SRQ_LIMIT);
    case hw::Event::SrqFatal:
      return deliver(srqs, number, HNSX_EVENT_SRQ_ERROR);
    case hw::Event::CqAccessError:
    case hw::Event::CqOverflow:
      return deliver(cqs, number, HNSX_EVENT_CQ_ERROR);
  }
}

void Events::set_abnormal_enabled(bool enabled) {
  bus_.write32(hw::kRegAbnormalEnable, enabled ? 1 : 0);
  bus_.write32(hw::kRegAbnormalConfig, enabled ? 1 : 0);
}

void Events::examine_abnormal() {
  const u32 status = bus_.read32(hw::kRegAbnormalStatus);
  if (status == 0 && !device_.caps().hip08)
    return scrub_ecc_error(bus_, device_.commands, mailbox_, device_.counters);
  if ((status & kAeqOverflow) == 0)
    return hnsx_log_error(bus_.log(), "abnormal interrupt with status %#x", status);

  // Events were lost, so no queue's state can be trusted.
  bus_.write32(hw::kRegAbnormalStatus, kAeqOverflow);
  hnsx_log_error(bus_.log(), "the asynchronous event queue overflowed; resetting the device");
  bus_.request_reset();
}

}  // namespace hnsx::driver
