// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Posting to a QP. While it has its pages nothing here allocates, and only waking the engine or
// flushing enters the kernel.
#include "common/chain.hpp"
#include "objects/ah.hpp"
#include "objects/mw.hpp"
#include "objects/qp.hpp"
#include "queue/doorbell.hpp"

namespace hnsx::provider {
namespace {

static_assert(queue::kSendFence == IBV_SEND_FENCE && queue::kSendSignaled == IBV_SEND_SIGNALED &&
              queue::kSendSolicited == IBV_SEND_SOLICITED && queue::kSendInline == IBV_SEND_INLINE);

// For one that the QP takes.
constexpr hw::WqeOpcode wqe_opcode_for(ibv_wr_opcode opcode) {
  using enum hw::WqeOpcode;
  // clang-format off
  switch (opcode) {
    case IBV_WR_RDMA_WRITE:           return Write;
    case IBV_WR_RDMA_WRITE_WITH_IMM:  return WriteWithImm;
    case IBV_WR_SEND:                 return Send;
    case IBV_WR_SEND_WITH_IMM:        return SendWithImm;
    case IBV_WR_RDMA_READ:            return Read;
    case IBV_WR_ATOMIC_CMP_AND_SWP:   return CompareSwap;
    case IBV_WR_ATOMIC_FETCH_AND_ADD: return FetchAdd;
    case IBV_WR_LOCAL_INV:            return LocalInvalidate;
    case IBV_WR_SEND_WITH_INV:        return SendWithInv;
    case IBV_WR_BIND_MW:              return BindWindow;
    default:                          return opcode == libibverbs::kWrFlush ? Flush : AtomicWrite;
  }
  // clang-format on
}

bool is_inline(const ibv_send_wr& request) { return (request.send_flags & IBV_SEND_INLINE) != 0; }

}  // namespace

// Most posts are one SEND, WRITE or READ of one segment. That has a straight path to itself, and
// leaves all that is unusual, errors included, to the general one.
[[gnu::flatten]] int Qp::post_send(ibv_send_wr* first, ibv_send_wr** refused) {
  if (!first) return 0;
  if (first->next || !is_plain(*first)) return post_any(first, refused);

  std::unique_lock guard(rings_.send_lock);
  if (!(rings_.held() & HNSX_DCA_SEND) || known_state() < IBV_QPS_RTS ||
      post_plain_locked(*first) != queue::Posted::Ok) [[unlikely]] {
    guard.unlock();
    return post_any(first, refused);
  }
  announce_sends(guard);
  return 0;
}

inline bool Qp::is_plain(const ibv_send_wr& request) const {
  return request.num_sge == 1 && !is_inline(request) &&
         static_cast<u32>(request.opcode) <= IBV_WR_RDMA_READ &&
         (plain_opcodes_ >> request.opcode & 1) &&
         request.sg_list->length - 1 < hw::kMaxMessageSize;
}

inline queue::Posted Qp::post_plain_locked(const ibv_send_wr& request) {
  rings_.send_lock.assert_held();
  hw::SendWqe wqe = begin_wqe(wqe_opcode_for(request.opcode), request);
  if (request.opcode != IBV_WR_SEND)
    queue::set_remote(wqe, request.wr.rdma.remote_addr, request.wr.rdma.rkey);
  return rings_.send.post_one(wqe, request.wr_id, *request.sg_list);
}

[[gnu::noinline]] int Qp::post_any(ibv_send_wr* first, ibv_send_wr** refused) {
  std::unique_lock guard(rings_.send_lock);
  if (const int error = attach_for_sending(guard)) return refuse_chain(first, refused, error);
  const ChainResult chain =
      post_sends_locked(first, refused, opcodes_ & ~(1U << libibverbs::kWrFlush));
  if (chain.posted_any) announce_sends(guard);
  return chain.error;
}

int Qp::post_all_or_none(ibv_send_wr* first) {
  if (!first) return 0;
  std::unique_lock guard(rings_.send_lock);
  if (const int error = attach_for_sending(guard)) return error;
  const auto mark = rings_.send.mark();
  ibv_send_wr* refused = nullptr;
  const int error = post_sends_locked(first, &refused, opcodes_).error;
  if (error)
    rings_.send.roll_back(mark);
  else
    announce_sends(guard);
  return error;
}

int Qp::bind(ibv_mw& window, const ibv_mw_bind& binding) {
  if (!is_from(context, &window) || window.type != IBV_MW_TYPE_1) return EINVAL;
  ibv_send_wr request{.wr_id = binding.wr_id, .send_flags = binding.send_flags};
  u32 key = 0;
  if (const int error = errno_from([&] { key = static_cast<Mw&>(window).next_key(); }))
    return error;
  request.bind_mw = {&window, key, binding.bind_info};

  std::unique_lock guard(rings_.send_lock);
  if (const int error = attach_for_sending(guard)) return error;
  if (known_state() < IBV_QPS_RTS || qp_type == IBV_QPT_UD) return EINVAL;
  if (const int error = post_bind_locked(request, IBV_MW_TYPE_1)) return error;
  window.rkey = request.bind_mw.rkey;
  announce_sends(guard);
  return 0;
}

inline int Qp::attach_for_sending(std::unique_lock<SpinLock>& guard) {
  if ((rings_.held() & HNSX_DCA_SEND) || known_state() < IBV_QPS_RTS) [[likely]]
    return 0;
  return context_.dca()->attach(*dca_, HNSX_DCA_SEND, guard);
}

inline ChainResult Qp::post_sends_locked(ibv_send_wr* first, ibv_send_wr** refused, u32 opcodes) {
  rings_.send_lock.assert_held();
  return post_chain(first, refused, [this, opcodes](const ibv_send_wr& request) {
    if (known_state() < IBV_QPS_RTS) return EINVAL;
    if (static_cast<u32>(request.opcode) >= 32 || !(opcodes >> request.opcode & 1)) return EINVAL;
    if (is_plain(request)) return errno_of(post_plain_locked(request));
    return qp_type == IBV_QPT_UD ? post_datagram_locked(request) : post_connected_locked(request);
  });
}

inline void Qp::announce_sends(std::unique_lock<SpinLock>& guard) {
  const u32 announced = send_record();
  queue::record_produced(send_record(), rings_.send.producer_index());
  if (has_failed()) [[unlikely]] {
    guard.unlock();
    flush();
  } else if (ring_send_doorbell_locked(announced)) {
    guard.unlock();  // the engine may do the work inside the call
    wake_engine();
  }
}

int Qp::post_recv(ibv_recv_wr* first, ibv_recv_wr** refused) {
  std::unique_lock guard(rings_.receive_lock);
  if (!(rings_.held() & HNSX_DCA_RECEIVE) && first && can_receive_locked()) [[unlikely]] {
    if (const int error = context_.dca()->attach(*dca_, HNSX_DCA_RECEIVE, guard))
      return refuse_chain(first, refused, error);
  }
  const ChainResult chain = post_chain(first, refused, [this](const ibv_recv_wr& request) {
    if (!can_receive_locked()) return EINVAL;
    const int error = errno_of(rings_.receive.post(request.wr_id, segments_of(request)));
    if (!error && receive_lists_) keep_receive_list(request);
    return error;
  });
  if (!chain.posted_any) return chain.error;

  queue::record_produced(receive_record(), rings_.receive.producer_index());
  if (!has_receive_record_)
    context_.registers().ring(queue::rq_doorbell(qp_num, rings_.receive.producer_index()));
  if (has_failed()) [[unlikely]] {
    guard.unlock();
    flush();
  }
  return chain.error;
}

inline hw::SendWqe Qp::begin_wqe(hw::WqeOpcode opcode, const ibv_send_wr& request) const {
  hw::SendWqe wqe = queue::begin_wqe(opcode, request.send_flags | forced_send_flags_);
  if (dca_) hw::tag_with_qpn(wqe, qp_num);
  return wqe;
}

int Qp::post_connected_locked(const ibv_send_wr& request) {
  rings_.send_lock.assert_held();
  const hw::WqeOpcode opcode = wqe_opcode_for(request.opcode);
  hw::SendWqe wqe = begin_wqe(opcode, request);
  if (qp_type == IBV_QPT_XRC_SEND) [[unlikely]]
    hr_reg_write(wqe, hw::RC_WQE_XRC_SRQN, request.qp_type.xrc.remote_srqn);

  using enum hw::WqeOpcode;
  switch (opcode) {
    case SendWithImm:
      queue::set_immediate(wqe, request.imm_data);
      break;
    case SendWithInv:
      hr_reg_write(wqe, hw::WQE_INV_KEY, request.invalidate_rkey);
      break;
    case WriteWithImm:
      queue::set_immediate(wqe, request.imm_data);
      [[fallthrough]];
    case Write:
      queue::set_remote(wqe, request.wr.rdma.remote_addr, request.wr.rdma.rkey);
      break;
    case AtomicWrite:
      if (request.num_sge != 1 || request.sg_list->length != hw::kPlainAtomicBytes) return EINVAL;
      queue::set_remote(wqe, request.wr.rdma.remote_addr, request.wr.rdma.rkey);
      break;
    case Flush:
      return post_flush_locked(wqe, request);
    case BindWindow:
      return post_bind_locked(request, IBV_MW_TYPE_2);
    case Read:
      if (is_inline(request)) return EINVAL;
      queue::set_remote(wqe, request.wr.rdma.remote_addr, request.wr.rdma.rkey);
      break;
    case CompareSwap:
    case FetchAdd:
      return post_atomic_locked(wqe, request);
    case LocalInvalidate:
      hr_reg_write(wqe, hw::WQE_INV_KEY, request.invalidate_rkey);
      return errno_of(rings_.send.post_as_is(wqe, request.wr_id));
    default:
      break;
  }
  return post_payload_locked(wqe, request);
}

// The device checks the window against its region.
int Qp::post_bind_locked(const ibv_send_wr& request, ibv_mw_type type) {
  rings_.send_lock.assert_held();
  const auto& [window, key, range] = request.bind_mw;
  if (!is_from(context, window) || window->type != type || (!range.mr && range.length != 0))
    return EINVAL;
  const bool zero_based = range.mw_access_flags & IBV_ACCESS_ZERO_BASED;
  if (zero_based && !context_.has(HNSX_FEATURE_ZERO_BASED)) return EOPNOTSUPP;
  if (zero_based && type != IBV_MW_TYPE_2) return EINVAL;

  hw::SendWqe wqe = begin_wqe(hw::WqeOpcode::BindWindow, request);
  queue::set_remote(wqe, range.addr, range.mr ? range.mr->rkey : 0);
  hr_reg_write(wqe, hw::BIND_NEW_RKEY, with_low_byte(window->rkey, key));
  hr_reg_write(wqe, hw::BIND_LEN, range.length);
  hr_reg_write(wqe, hw::BIND_MW_TYPE, type == IBV_MW_TYPE_2);
  hr_reg_write(wqe, hw::BIND_ZBVA, zero_based);
  hr_reg_write(wqe, hw::BIND_RR, (range.mw_access_flags & IBV_ACCESS_REMOTE_READ) != 0);
  hr_reg_write(wqe, hw::BIND_RW, (range.mw_access_flags & IBV_ACCESS_REMOTE_WRITE) != 0);
  hr_reg_write(wqe, hw::BIND_ATOMIC, (range.mw_access_flags & IBV_ACCESS_REMOTE_ATOMIC) != 0);
  return errno_of(rings_.send.post_as_is(wqe, request.wr_id));
}

int Qp::post_flush_locked(hw::SendWqe& wqe, const ibv_send_wr& request) {
  rings_.send_lock.assert_held();
  const FlushRequest flush = FlushRequest::in(request);
  if (flush.placement == 0 || flush.placement > (hw::kFlushGlobal | hw::kFlushPersistent) ||
      flush.selectivity > hw::kFlushWholeRegion || flush.length > hw::kMaxMessageSize)
    return EINVAL;
  queue::set_remote(wqe, flush.address, flush.rkey);
  hr_reg_write(wqe, hw::WQE_MSG_LEN, static_cast<u32>(flush.length));
  hr_reg_write(wqe, hw::FLUSH_PLACEMENT, flush.placement);
  hr_reg_write(wqe, hw::FLUSH_SELECTIVITY, flush.selectivity);
  return errno_of(rings_.send.post_as_is(wqe, request.wr_id));
}

// The length of the SGE is the width. The operands of a wide atomic are pointers.
int Qp::post_atomic_locked(hw::SendWqe& wqe, const ibv_send_wr& request) {
  rings_.send_lock.assert_held();
  if (is_inline(request) || request.num_sge != 1) return EINVAL;
  const auto& atomic = request.wr.atomic;
  const bool swaps = request.opcode == IBV_WR_ATOMIC_CMP_AND_SWP;
  queue::set_remote(wqe, atomic.remote_addr, atomic.rkey);

  if (request.sg_list->length == hw::kPlainAtomicBytes) {
    if (swaps)
      queue::set_compare_swap(wqe, atomic.compare_add, atomic.swap);
    else
      queue::set_fetch_add(wqe, atomic.compare_add);
    return errno_of(rings_.send.post_atomic(wqe, request.wr_id, segments_of(request)));
  }

  const u8* swap_add = pointer_at<const u8>(swaps ? atomic.swap : atomic.compare_add);
  const u8* compare = swaps ? pointer_at<const u8>(atomic.compare_add) : nullptr;
  if (!context_.has(HNSX_FEATURE_WIDE_ATOMICS) || qp_type != IBV_QPT_RC || !swap_add ||
      !atomic.compare_add)
    return EINVAL;
  return errno_of(
      rings_.send.post_wide_atomic(wqe, request.wr_id, *request.sg_list, swap_add, compare));
}

int Qp::post_datagram_locked(const ibv_send_wr& request) {
  rings_.send_lock.assert_held();
  const auto& destination = request.wr.ud;
  const bool immediate = request.opcode == IBV_WR_SEND_WITH_IMM;
  if (!destination.ah) return EINVAL;

  hw::SendWqe wqe =
      begin_wqe(immediate ? hw::WqeOpcode::SendWithImm : hw::WqeOpcode::Send, request);
  if (immediate) queue::set_immediate(wqe, request.imm_data);
  hr_reg_write(wqe, hw::UD_WQE_PD, domain().number());
  const queue::AddressVector& address = static_cast<const Ah*>(destination.ah)->address();
  queue::set_destination(wqe, address, destination.remote_qpn,
                         queue::effective_qkey(destination.remote_qkey, qkey_));
  service_level_ = address.service_level;
  return post_payload_locked(wqe, request);
}

int Qp::post_payload_locked(hw::SendWqe& wqe, const ibv_send_wr& request) {
  rings_.send_lock.assert_held();
  const std::span segments = segments_of(request);
  return errno_of(is_inline(request) ? rings_.send.post_inline(wqe, request.wr_id, segments)
                                     : rings_.send.post(wqe, request.wr_id, segments));
}

// `announced` is the producer index of the last doorbell. Returns whether the engine must be woken.
bool Qp::ring_send_doorbell_locked(u32 announced) {
  rings_.send_lock.assert_held();
  const u64 doorbell = queue::sq_doorbell(qp_num, rings_.send.producer_index(), service_level_);
  if (slot_) return slot_->ring(doorbell);
  if (!direct_page_)
    context_.registers().ring(doorbell);
  else if (((announced + 1) & hw::kProducerIndexMask) == rings_.send.producer_index())
    direct_page_->write(rings_.send.newest_as_direct(service_level_));
  else
    direct_page_->ring(doorbell);
  return false;
}

// The requests are posted whatever comes of this.
[[gnu::noinline]] void Qp::wake_engine() {
  Method wake(HNSX_IB_OBJECT_SLOTS, HNSX_IB_METHOD_SLOTS_WAKE);
  if (context_.importer() != 0) wake.add_u32(HNSX_IB_ATTR_SLOTS_WAKE_IMPORTER, context_.importer());
  static_cast<void>(context_.uverbs().invoke(wake));
}

}  // namespace hnsx::provider
