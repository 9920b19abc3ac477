// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/objects/qp.hpp"

#include "queue/completion.hpp"

namespace hnsx::driver {
namespace {

using hw::QpState;

constexpr hnsx_qp_attr only_state(QpState state) { return {.state = static_cast<u8>(state)}; }

constexpr const char* name_of(QpState state) {
  constexpr const char* kNames[] = {"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR", "SQD"};
  return kNames[static_cast<u8>(state)];
}

}  // namespace

// A move to RESET is all that destroys a QP in the device.
Qp::~Qp() {
  const os::MutexGuard guard(lock_);
  if (filter_) {
    send_cq_->set_filter(nullptr);
    device_.set_gsi_filter(nullptr);
  }
  const Errno status = move(only_state(QpState::Reset));
  if (!failed(status)) return;
  device_.mailbox.insist({hw::MailboxOp::ModifyQpc, number()}, status);
  adopt(only_state(QpState::Reset));
  forget_work();
}

QpState Qp::find_state() {
  if (!description_.send_states || hw::is_reliable(service())) return state();
  const os::MutexGuard guard(lock_);
  hw::Qpc qpc{};
  if ((state_ == QpState::Rts || state_ == QpState::Sqd) &&
      device_.read_context(HNSX_QPC, number(), &qpc) &&
      hr_reg_read(qpc, hw::QPC_QP_ST) == QpState::Sqe)
    state_ = QpState::Sqe;
  return state_;
}

Errno Qp::modify(QpState from, const hnsx_qp_attr& attr) {
  const auto to = static_cast<QpState>(attr.state);
  // A path is fixed on the way to RTR.
  if (to == QpState::Sqd && (!description_.send_states || (attr.mask & HNSX_QP_AV)))
    return Errno::NotSupported;
  RETURN_IF_FAILED(check_attributes(device_.caps(), attr));

  // The state may have moved since the caller looked. These two moves take no attributes, so for
  // them it does not matter.
  const os::MutexGuard guard(lock_);
  const bool from_anywhere =
      to == QpState::Reset || (to == QpState::Error && state_ != QpState::Reset);
  return from == state_ || from_anywhere ? move(attr) : Errno::Invalid;
}

Errno Qp::move(const hnsx_qp_attr& attr) {
  lock_.assert_held();
  const QpState from = state_, to = static_cast<QpState>(attr.state);
  if (to == QpState::Reset && from == QpState::Reset) return Errno::Ok;
  const Errno status = program(attr);
  HNSX_TRACE(qp_state, device_.bus.name(), number(), name_of(from), name_of(to), to_kernel(status));
  return status;
}

Errno Qp::program(const hnsx_qp_attr& attr) {
  lock_.assert_held();
  const auto to = static_cast<QpState>(attr.state);
  if (to == QpState::Sqd && state_ != to)
    notifies_drained_ = (attr.mask & HNSX_QP_EN_SQD_ASYNC_NOTIFY) && attr.notify_drained;

  if (description_.congestion == hw::Congestion::Dip && (attr.mask & HNSX_QP_AV)) {
    ASSIGN_OR_RETURN(card_->dip_state, device_.dip_states.join(std::to_array(attr.path.dgid)));
    description_.dip_index = *(*card_->dip_state)->number;
  }

  hw::Change<hw::Qpc> change;
  RequestedAttributes requested = requested_;
  describe_change(change, device_.caps(), description_, addresses(), state_, attr, requested);
  // Posters learn of ERR first, so that each request is in these indices or asks for a new flush.
  if (to == QpState::Error) {
    const ProducerIndices indices = adopt(attr);
    hr_reg_write(change, hw::QPC_SQ_PRODUCER_IDX, indices.send);
    if (description_.layout.rq_depth > 0)
      hr_reg_write(change, hw::QPC_RQ_PRODUCER_IDX, indices.receive);
  }
  const Errno status = device_.mailbox.modify({hw::MailboxOp::ModifyQpc, number()}, change,
                                              device_.caps().qpc.entry_size);
  // A reset has stopped the QP as surely as either of these moves would have.
  const bool stopped = status == Errno::NoDevice && (to == QpState::Error || to == QpState::Reset);
  if (!stopped) RETURN_IF_FAILED(status);
  if (stopped && to == QpState::Error) flush_without_device();
  requested_ = requested;
  if (to != QpState::Error) adopt(attr);
  if (to == QpState::Reset) forget_work();
  return Errno::Ok;
}

// Worked out for each change, since keeping them would cost every QP 120 bytes.
QpAddresses Qp::addresses() {
  lock_.assert_held();
  const auto place = [this](u32 ring) {
    Placement placement = buffer_.placement(ring);
    if (dca_ && placement.hops > 0) placement.first_page = dca_->head_page(ring);
    return placement;
  };
  QpAddresses memory{.sq = place(0), .sge = place(1), .rq = place(2)};
  if (rq_record_) memory.rq_record = rq_record_.dma();
  if (queues_) memory.rq_record = queues_->rq_record->dma;
  if (card_) {
    memory.irrl = card_->irrl->dma;
    memory.trrl = card_->trrl->dma;
  }
  return memory;
}

ProducerIndices Qp::adopt(const hnsx_qp_attr& attr) {
  lock_.assert_held();
  state_ = static_cast<QpState>(attr.state);
  if (filter_) filter_->on_state(state_);
  if (queues_) return queues_->follow(attr);
  return {read_record(sq_record_), read_record(rq_record_)};
}

void Qp::flush_without_device() {
  lock_.assert_held();
  if (!queues_) return;
  send_cq_->adopt(queues_->orphaned_sends);
  recv_cq_->adopt(queues_->orphaned_receives);
}

// The AEQ keeps its order, so the QP's last event was handled before the mailbox's own.
void Qp::forget_work() {
  lock_.assert_held();
  if (queues_) {
    send_cq_->forget(*this);
    if (recv_cq_ != send_cq_) recv_cq_->forget(*this);
    queues_->reset();
  }
  flush_wanted_ = false;
  if (card_) card_->dip_state = {};
}

Result<hnsx_qp_attr> Qp::query() {
  const os::MutexGuard guard(lock_);
  if (state_ == QpState::Reset) return only_state(QpState::Reset);
  hw::Qpc qpc{};
  RETURN_IF_FAILED(device_.read_context(HNSX_QPC, number(), &qpc).error());
  return attributes_in(qpc, device_.caps(), requested_);
}

u64 Qp::dwqe_page() const {
  hnsx_bus& bus = device_.bus.raw();
  const bool direct = device_.caps().has(hw::Capability::DirectWqe) && !description_.dca;
  return direct ? bus.ops->dwqe_page(&bus, number()) : 0;
}

Errno Qp::attach_group(const u8* gid) {
  hnsx_bus& bus = device_.bus.raw();
  return from_kernel(bus.ops->group_attach(&bus, gid, number(), description_.netns));
}

Errno Qp::detach_group(const u8* gid) {
  hnsx_bus& bus = device_.bus.raw();
  return from_kernel(bus.ops->group_detach(&bus, gid, number(), description_.netns));
}

void Qp::on_event(hnsx_event event) {
  if (event == HNSX_EVENT_QP_DRAINED && !notifies_drained_) return;
  if (event != HNSX_EVENT_QP_ESTABLISHED && event != HNSX_EVENT_QP_DRAINED) on_error();
  if (owner_) device_.events.notify(owner_, event);
}

void Qp::on_error() {
  if (state() != QpState::Error) request_flush();
}

void Qp::request_flush() {
  flush_wanted_ = true;
  device_.events.defer(flusher_);
}

void Qp::flush() {
  const os::MutexGuard guard(lock_);
  if (!flush_wanted_.exchange(false) || state_ == QpState::Reset) return;
  // The owner is waiting for flushed completions, so a failure here must reset the device.
  const Errno status = move(only_state(QpState::Error));
  device_.mailbox.insist({hw::MailboxOp::ModifyQpc, number()}, status);
  if (failed(status)) flush_without_device();
}

Errno Qp::post_send(Requests<hnsx_send_request> requests) {
  if (!queues_) return Errno::Invalid;
  return finish_post(filter_ ? filter_->post(requests) : queues_->post_send(requests));
}

Errno Qp::post_recv(Requests<hnsx_recv_request> requests) {
  return queues_ ? finish_post(queues_->post_recv(requests)) : Errno::Invalid;
}

Errno Qp::finish_post(PostOutcome outcome) {
  if (outcome.flush) request_flush();
  return outcome.status;
}

bool Qp::completes_in(const Cq& cq, const hw::Cqe& cqe) const {
  return &cq == (queue::is_receive(cqe) ? recv_cq_ : send_cq_);
}

std::optional<u64> Qp::retire(const hw::Cqe& cqe) {
  const u32 index = hr_reg_read(cqe, hw::CQE_WQE_IDX);
  if (!queue::is_receive(cqe)) {
    const u64 wr_id = queues_->retire_send(index);
    return filter_ && filter_->claims_completion(wr_id) ? std::nullopt : std::optional(wr_id);
  }
  if (srq_) return srq_->retire(index);
  if (filter_ && queue::wc_status(cqe) == queue::WcStatus::Success)
    filter_->on_receive(queues_->receive_buffer(index), hr_reg_read(cqe, hw::CQE_BYTE_CNT),
                        hr_reg_read(cqe, hw::CQE_PORT_TYPE) == hw::NetworkType::Ipv4);
  return queues_->retire_receive();
}

std::optional<hw::Cqe> Qp::next_flush(bool receive) const {
  const std::optional<u32> index = queues_->oldest_outstanding(receive);
  return index ? std::optional(queue::flush_completion(number(), receive, *index)) : std::nullopt;
}

// The QP's own rings are about to be emptied, but an SRQ outlives it and needs its slot back.
void Qp::discard(const hw::Cqe& cqe) {
  if (srq_ && queue::is_receive(cqe)) srq_->retire(hr_reg_read(cqe, hw::CQE_WQE_IDX));
}

}  // namespace hnsx::driver
