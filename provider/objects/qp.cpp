// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects/qp.hpp"

#include "common/error.hpp"
#include "objects/batch_ops.hpp"
#include "objects/cq.hpp"
#include "objects/opcodes.hpp"
#include "objects/qp_commands.hpp"

namespace hnsx::provider {
namespace {

constexpr u32 bytes_in(ibv_mtu mtu) { return 128U << mtu; }

bool has_receive_side(const ibv_qp_init_attr& attributes) {
  return attributes.qp_type != IBV_QPT_XRC_SEND;
}

Cq& send_cq_of(const ibv_qp& qp) { return static_cast<Cq&>(*qp.send_cq); }
Cq& receive_cq_of(const ibv_qp& qp) {
  return static_cast<Cq&>(qp.recv_cq ? *qp.recv_cq : *qp.send_cq);
}

}  // namespace

Qp::Qp(ibv_pd* domain, ibv_qp_init_attr& attributes, const Options& options)
    : libibverbs::VerbsQp{{.context = domain->context,
                           .qp_context = attributes.qp_context,
                           .pd = domain,
                           .send_cq = require_from(domain->context, attributes.send_cq),
                           .recv_cq = has_receive_side(attributes)
                                          ? require_from(domain->context, attributes.recv_cq)
                                          : nullptr,
                           .srq = has_receive_side(attributes) && attributes.srq
                                      ? require_from(domain->context, attributes.srq)
                                      : nullptr,
                           .state = IBV_QPS_RESET,
                           .qp_type = attributes.qp_type,
                           .mutex = PTHREAD_MUTEX_INITIALIZER,
                           .cond = PTHREAD_COND_INITIALIZER}},
      context_(context_of(context)),
      domain_(static_cast<Pd*>(domain)),
      shape_(attributes, context_.limits()),
      forced_send_flags_(attributes.sq_sig_all ? IBV_SEND_SIGNALED : 0),
      opcodes_(opcodes_for(context_, qp_type)),
      may_miss_receives_(receive_cq_of(*this).ignores_overrun()),
      borrows_pages_(uses_dca(options.dca)),
      rings_(shape_, context_.limits()),
      records_(allocate_records()) {
  if (options.batches) {
    batch_ = std::make_unique<Batch>(shape_.granted);
    mark_extended(libibverbs::library().release);
    install_batch_ops(extended());
  }
  if (context_.uses_slots()) slot_.emplace(context_.slots());
  if (borrows_pages_)
    claim_pool_memory();
  else
    allocate_buffer();

  // The DCA pool takes the locks of one QP's rings for the sake of another's thread.
  if (buffer_ && this->domain().is_single_threaded()) {
    rings_.send_lock.elide();
    rings_.receive_lock.elide();
  }
  if (batch_ && this->domain().is_single_threaded()) batch_->elide_lock();

  takes_inline_ = context_.regions() && buffer_ && qp_type == IBV_QPT_RC;
  if (takes_inline_ && !srq)
    receive_lists_ = std::make_unique_for_overwrite<hw::Sge[]>(size_t{shape_.layout.rq_depth} *
                                                               shape_.layout.rq_sges);

  const hnsx_ib_create_qp_resp answer = create_in_kernel(options.congestion);
  const u64 capabilities = answer.cap_flags;
  // A process may run out of mappings, and the doorbell register does as well.
  if (capabilities & HNSX_QP_CAP_DIRECT_WQE)
    errno_from([&] {
      direct_page_ = std::make_unique<RegisterPage>(context->cmd_fd, answer.dwqe_mmap_key, 0);
    });
  has_receive_record_ = slot_ || (capabilities & HNSX_QP_CAP_RQ_RECORD_DB);
  if (!buffer_) join_pool(capabilities);
  context_.qps().insert(qp_num, *this);
  set_listed(true);
  attributes.cap = shape_.granted;
}

bool Qp::uses_dca(std::optional<bool> asked) const {
  const DcaPool* pool = qp_type == IBV_QPT_RC ? context_.dca() : nullptr;
  if (asked) {
    if (*asked && (!pool || pool->is_automatic())) fail(EOPNOTSUPP);
    return *asked;
  }
  if (!pool) return false;
  if (pool->is_automatic())
    return !domain().has_allocator() && pool->is_needed_for(shape_.layout.bytes());
  return pool->is_default() && !domain().is_parent();
}

// A cache line of their own keeps posters on other CPUs away. On the engine, neighbouring QPs share
// the line of their doorbell slots anyway, so a DCA QP saves the memory. Not in an automatic pool,
// which must not pin a page more than plain QPs would.
Block Qp::allocate_records() const {
  if (borrows_pages_ && context_.uses_slots() && !context_.dca()->is_automatic())
    return {context_.pool(), 2 * sizeof(u32)};
  return Block::line(context_.pool());
}

void Qp::claim_pool_memory() {
  DcaPool& pool = *context_.dca();
  pool.require_room_for(shape_.layout.bytes());
  if (!pool.is_automatic()) return;
  reservation_ = std::make_unique<DcaPool::Reservation>(
      pool, DcaDemand::Parts{queue::pages_of(shape_.layout, HNSX_DCA_SEND).bytes(),
                             shape_.layout.rq_bytes()});
}

// In an automatic pool the receive part is attached for good. Otherwise sends could take all the
// pages, and then wait for receives that cannot be posted.
void Qp::join_pool(u64 capabilities) {
  DcaPool& pool = *context_.dca();
  const DcaQp::Terms terms{
      .parts_apart = context_.has(HNSX_FEATURE_DCA_PARTS),
      .leaves_while_running = (capabilities & HNSX_QP_CAP_DYNAMIC_CTX_DETACH) != 0,
      .keeps_receive = pool.is_automatic()};
  DcaQp& qp = dca_.emplace(pool.commands(), handle, rings_, terms);
  if (!terms.keeps_receive || shape_.layout.rq_depth == 0) return;

  std::unique_lock guard(rings_.receive_lock);
  if (const int error = pool.attach(qp, HNSX_DCA_RECEIVE, guard)) {
    u32 events = 0;
    destroy_in_kernel(*this, events);
    fail(error);
  }
}

void Qp::allocate_buffer() {
  const queue::PageRange pages = queue::pages_of(shape_.layout, HNSX_DCA_WHOLE);
  buffer_ = std::make_unique<RingMemory>(context_.pool(), pd, pages.bytes(), HNSXDV_RES_TYPE_QP);
  const Rings::Guard guard(rings_);
  rings_.remember(rings_.parts());
  rings_.place(0, buffer_->data(), pages.count());
  rings_.hold(rings_.parts());
}

hnsx_ib_create_qp_resp Qp::create_in_kernel(std::optional<hnsx_congestion> congestion) {
  ib_uverbs_qp_cap sizes{.max_send_wr = shape_.layout.sq_depth,
                         .max_recv_wr = shape_.layout.rq_depth,
                         .max_send_sge = shape_.granted.max_send_sge,
                         .max_recv_sge = shape_.granted.max_recv_sge,
                         .max_inline_data = shape_.granted.max_inline_data};
  const hnsx_ib_create_qp driver_request{
      .buf_addr = buffer_ ? address_of(buffer_->data()) : 0,
      .db_addr = address_of(&receive_record()),
      .log_sq_bb_count = static_cast<u8>(log2_ceil(shape_.layout.sq_depth)),
      .log_sq_stride = log2_ceil(sizeof(hw::SendWqe)),
      .sdb_addr = address_of(&send_record()),
      .comp_mask = congestion ? u64{HNSX_CREATE_QP_MASK_CONGESTION} : 0,
      .cong_type_flags = congestion.value_or(HNSX_CONGESTION_DCQCN),
      .slot_page_addr = slot_ ? address_of(&slot_->page()) : 0,
      .slot = slot_ ? slot_->number() : 0,
      .importer = context_.importer()};
  hnsx_ib_create_qp_resp driver_answer{};
  Method method = creation_of(*this, sizes);
  method.add_handle(UVERBS_ATTR_CREATE_QP_PD_HANDLE, pd->handle)
      .add_handle(UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE, send_cq->handle)
      .add_u32(UVERBS_ATTR_CREATE_QP_FLAGS, forced_send_flags_ ? IB_UVERBS_QP_CREATE_SQ_SIG_ALL : 0)
      .add_driver_data(&driver_request, &driver_answer);
  if (recv_cq) method.add_handle(UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE, recv_cq->handle);
  if (srq) method.add_handle(UVERBS_ATTR_CREATE_QP_SRQ_HANDLE, srq->handle);
  check(
      context_.memlock().explain(context_.uverbs().invoke(method), buffer_ ? buffer_->size() : 0));
  handle = method.new_handle();
  return driver_answer;
}

int Qp::destroy() {
  u32 events = 0;
  const auto command = [&] { return destroy_in_kernel(*this, events); };
  {
    const std::lock_guard guard(transition_mutex_);
    if (const int error = dca_ ? context_.dca()->remove(*dca_, command) : command()) return error;
    apply_locked({.qp_state = IBV_QPS_RESET}, IBV_QP_STATE);
  }
  // Once this has had the CQs' locks, no poller holds the QP, and no CQE leads to it.
  set_listed(false);
  discard_work();
  context_.qps().erase(qp_num);
  await_acknowledgements(*this, events_completed, events);
  return 0;
}

int Qp::modify(const ibv_qp_attr& attributes, int mask) {
  const auto moves_to = [&](ibv_qp_state next) {
    return (mask & IBV_QP_STATE) && attributes.qp_state == next;
  };
  {
    const std::lock_guard guard(transition_mutex_);
    ibv_qp_attr granted = attributes;
    if (const int error = modify_in_kernel(*this, attributes, mask, &granted.ah_attr.sl))
      return error;
    apply_locked(granted, mask);
    // A post may have slipped in after the driver read the records.
    if (moves_to(IBV_QPS_ERR) && has_outstanding_work()) request_flush_locked();
  }
  if (moves_to(IBV_QPS_RESET)) discard_work();
  if (mask & IBV_QP_STATE) tell_pool(attributes.qp_state);
  return 0;
}

void Qp::tell_pool(ibv_qp_state state) {
  if (!dca_) return;
  if (state == IBV_QPS_INIT) context_.dca()->on_start(*dca_);
  if (state == IBV_QPS_RESET || state == IBV_QPS_ERR) context_.dca()->on_stop(*dca_);
}

int Qp::query(ibv_qp_attr& attributes, int mask, ibv_qp_init_attr& creation) {
  // A child of fork() only looks: flushing a failed QP is the parent's business.
  std::unique_lock guard(transition_mutex_, std::defer_lock);
  if (!context_.is_inherited()) guard.lock();
  if (const int error = query_in_kernel(*this, attributes, mask)) return error;
  if (guard && attributes.qp_state == IBV_QPS_ERR) enter_error_locked();

  attributes.cap = shape_.granted;
  creation = {.qp_context = qp_context,
              .send_cq = send_cq,
              .recv_cq = recv_cq,
              .srq = srq,
              .cap = shape_.granted,
              .qp_type = qp_type,
              .sq_sig_all = forced_send_flags_ != 0};
  return 0;
}

void Qp::enter_error() {
  const std::lock_guard guard(transition_mutex_);
  enter_error_locked();
}

void Qp::suspect_error() {
  ibv_qp_attr attributes;
  ibv_qp_init_attr creation;
  query(attributes, IBV_QP_STATE, creation);
}

// Takes note of the attributes that posting depends on.
void Qp::apply_locked(const ibv_qp_attr& attributes, int mask) {
  transition_mutex_.assert_held();
  const Rings::Guard guard(rings_);
  if (mask & IBV_QP_STATE) state_ = attributes.qp_state;
  if (state_ == IBV_QPS_ERR && domain().is_single_threaded()) Td::fence_posters();
  if (mask & IBV_QP_QKEY) qkey_ = attributes.qkey;
  if (mask & IBV_QP_AV) service_level_ = attributes.ah_attr.sl;
  if ((mask & IBV_QP_PATH_MTU) && !context_.uses_slots())
    rings_.send.set_max_inline(
        std::min(shape_.granted.max_inline_data, bytes_in(attributes.path_mtu)));
}

// In RESET the error is stale: it comes from a CQE that is about to be discarded.
void Qp::enter_error_locked() {
  transition_mutex_.assert_held();
  if (state_ == IBV_QPS_ERR || state_ == IBV_QPS_RESET) return;
  apply_locked({.qp_state = IBV_QPS_ERR}, IBV_QP_STATE);
  request_flush_locked();
  tell_pool(IBV_QPS_ERR);
}

// It fails only if the device is lost, which the application hears of through its own event.
void Qp::request_flush_locked() {
  transition_mutex_.assert_held();
  modify_in_kernel(*this, {.qp_state = IBV_QPS_ERR}, IBV_QP_STATE);
}

// The engine gives a QP a turn before any modify, even an empty one.
void Qp::run_posted_sends() {
  if (rings_.send.outstanding() == 0) return;
  wake_engine();
  modify_in_kernel(*this, {}, 0);
}

void Qp::flush() {
  const std::lock_guard guard(transition_mutex_);
  if (state_ == IBV_QPS_ERR) request_flush_locked();
}

bool Qp::has_outstanding_work() {
  const Rings::Guard guard(rings_);
  return rings_.outstanding() != 0;
}

void Qp::set_listed(bool listed) {
  Cq& sends = send_cq_of(*this);
  Cq& receives = receive_cq_of(*this);
  const auto change = listed ? &Cq::add_locked : &Cq::remove_locked;
  const CqPairGuard guard(sends, receives);
  (sends.*change)(sends_);
  (receives.*change)(receives_);
}

// The device has let go of the queues. A queue with nothing outstanding has no CQE to search for.
void Qp::discard_work() {
  Cq& sends = send_cq_of(*this);
  Cq& receives = receive_cq_of(*this);
  const CqPairGuard cq_guard(sends, receives);
  if (srq || has_outstanding_work()) {
    receives.purge_locked(*this);
    if (&sends != &receives) sends.purge_locked(*this);
  }

  const Rings::Guard guard(rings_);
  rings_.reset();
  queue::record_produced(send_record(), 0);
  queue::record_produced(receive_record(), 0);
  if (slot_) slot_->clear();
}

}  // namespace hnsx::provider
