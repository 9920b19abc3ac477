// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Creating a QP. The device hears of it only when it leaves RESET.
#include "driver/objects/hip08.hpp"
#include "driver/objects/qp.hpp"

namespace hnsx::driver {

namespace {

constexpr hw::Service service_of(hnsx_qp_type type) {
  if (type == HNSX_QPT_RC) return hw::Service::Rc;
  if (type == HNSX_QPT_UC) return hw::Service::Uc;
  return type == HNSX_QPT_UD || type == HNSX_QPT_GSI ? hw::Service::Ud : hw::Service::Xrc;
}

template <class T, class Handle>
std::optional<u32> number_of(Handle* handle) {
  return handle ? std::optional(static_cast<T*>(handle)->number()) : std::nullopt;
}

}  // namespace

Qp::Qp(const hnsx_qp_init& init)
    : device_(init.pd ? static_cast<Pd*>(init.pd)->device()
                      : static_cast<Xrcd*>(init.xrcd)->device()),
      owner_(init.owner),
      send_cq_(static_cast<Cq*>(init.send_cq)),
      recv_cq_(static_cast<Cq*>(init.recv_cq)),
      srq_(static_cast<Srq*>(init.srq)),
      description_{.service = service_of(init.type),
                   .signal_all = init.signal_all,
                   .integrity = init.integrity,
                   .pdn = number_of<Pd>(init.pd).value_or(0),
                   .send_cqn = number_of<Cq>(init.send_cq).value_or(0),
                   .recv_cqn = number_of<Cq>(init.recv_cq).value_or(0),
                   .srqn = number_of<Srq>(init.srq),
                   .xrcdn = number_of<Xrcd>(init.xrcd),
                   .netns = init.netns} {}

bool Qp::is_offered(const hnsx_qp_init& init, bool to_user) const {
  const Caps& caps = device_.caps();
  if (init.integrity)
    return init.type == HNSX_QPT_RC && !to_user && caps.has(hw::Extension::Integrity);

  switch (init.type) {
    case HNSX_QPT_RC:
      return true;
    case HNSX_QPT_UC:
      return to_user && caps.has(hw::Extension::Uc);
    case HNSX_QPT_UD:
      return !to_user || !caps.hip08;
    case HNSX_QPT_XRC_INITIATOR:
      return to_user && caps.has(hw::Capability::Xrc);
    case HNSX_QPT_XRC_TARGET:
    case HNSX_QPT_GSI:
      break;
  }
  return !to_user;
}

Errno Qp::create(hnsx_qp_init& init, const UserCall* call) {
  if (!is_offered(init, call != nullptr)) return Errno::NotSupported;

  hnsx_qp_sizes& sizes = init.sizes;
  if (srq_ || !recv_cq_) sizes.max_recv_wr = sizes.max_recv_sge = 0;
  if (!send_cq_) sizes = {};
  // Programs that were written for a card count on this.
  if (device_.caps().is_card())
    sizes.max_inline_data = std::min(sizes.max_inline_data, device_.caps().max_inline);
  RETURN_IF_FAILED(check_sizes(sizes));
  const hnsx_qp_sizes asked = sizes;
  const bool filtered = init.type == HNSX_QPT_GSI;
  if (filtered)
    sizes.max_send_wr = std::min(sizes.max_send_wr + QpFilter::kOwnSends, device_.caps().max_wqes);
  const hw::QpLayout& layout = description_.layout = layout_for(device_.caps(), service(), sizes);
  if (call) RETURN_IF_FAILED(check_request(call->request, sizes));
  RETURN_IF_FAILED(choose_options(call));

  RETURN_IF_FAILED(call ? pin_memory(*call) : allocate_memory(sizes));
  RETURN_IF_FAILED(reserve_entries(init.type));
  if (call) RETURN_IF_FAILED(call->user.bind_slot(slot_, call->request, number()));
  description_.privileged = queues_ != nullptr;
  description_.send_states = !queues_ && device_.caps().has(hw::Extension::SendStates);
  ASSIGN_OR_RETURN(listing_, device_.events.qps.add(number(), *this));

  if (filtered) RETURN_IF_FAILED(add_filter(asked));

  sizes.max_send_wr = filtered || !send_cq_ ? asked.max_send_wr : layout.sq_depth;
  sizes.max_recv_wr = layout.rq_depth;
  sizes.max_recv_sge = layout.rq_depth > 0
                           ? queue::ReceiveFormat{layout.rq_sges, device_.caps().hip08}.max_sge()
                           : 0;
  if (call) {
    call->response.cap_flags |= HNSX_QP_CAP_SQ_RECORD_DB;
    if (layout.rq_depth > 0 && device_.caps().has(hw::Capability::QpRecordDoorbell))
      call->response.cap_flags |= HNSX_QP_CAP_RQ_RECORD_DB;
  }
  return Errno::Ok;
}

Errno Qp::check_sizes(const hnsx_qp_sizes& sizes) const {
  const Caps& caps = device_.caps();
  return device_.check({{"max_send_wr", sizes.max_send_wr, caps.max_wqes},
                        {"max_recv_wr", sizes.max_recv_wr, caps.max_wqes},
                        {"max_send_sge", sizes.max_send_sge, caps.max_send_sge},
                        {"max_recv_sge", sizes.max_recv_sge, caps.max_recv_sge},
                        {"max_inline_data", sizes.max_inline_data, caps.max_inline}});
}

// The provider has laid out its buffer already, so its depths must need no rounding.
Errno Qp::check_request(const hnsx_ib_create_qp& request, const hnsx_qp_sizes& sizes) const {
  const hw::QpLayout& layout = description_.layout;
  const bool agrees = sizes.max_send_wr == layout.sq_depth &&
                      sizes.max_recv_wr == layout.rq_depth &&
                      request.log_sq_bb_count == log2_ceil(layout.sq_depth) &&
                      request.log_sq_stride == log2_ceil(sizeof(hw::SendWqe));
  const bool reserved = std::ranges::any_of(request.reserved, std::identity{});
  if (!agrees || reserved) return Errno::Invalid;
  const bool chooses = request.comp_mask == HNSX_CREATE_QP_MASK_CONGESTION;
  if ((request.create_flags | request.sq_no_prefetch) != 0 ||
      (!chooses && (request.comp_mask | request.cong_type_flags) != 0))
    return Errno::NotSupported;
  return request.cong_type_flags < hw::kCongestionAlgorithms ? Errno::Ok : Errno::Invalid;
}

// Datagrams get no ACKs, and have no one peer, so only DCQCN suits them.
Errno Qp::choose_options(const UserCall* call) {
  static_assert(HNSX_CONGESTION_LDCP == static_cast<int>(hw::Congestion::Ldcp) &&
                HNSX_CONGESTION_HC3 == static_cast<int>(hw::Congestion::Hc3) &&
                HNSX_CONGESTION_DIP == static_cast<int>(hw::Congestion::Dip));
  const Caps& caps = device_.caps();
  const bool connected = is_connected(service());
  description_.congestion = connected ? caps.default_congestion : hw::Congestion::Dcqcn;
  if (!call) return Errno::Ok;

  if (service() == hw::Service::Rc && call->request.buf_addr != 0) {
    description_.rq_inline = call->user.uses(HNSX_CONFIG_RQ_INLINE);
    description_.cqe_inline = call->user.uses(HNSX_CONFIG_CQE_INLINE);
  }
  if (!(call->request.comp_mask & HNSX_CREATE_QP_MASK_CONGESTION)) return Errno::Ok;
  const auto asked = static_cast<hw::Congestion>(call->request.cong_type_flags);
  if (!caps.offers(asked) || (!connected && asked != hw::Congestion::Dcqcn))
    return Errno::NotSupported;
  description_.congestion = asked;
  return Errno::Ok;
}

MttShape Qp::buffer_shape() const {
  const Caps& caps = device_.caps();
  const hw::QpLayout& layout = description_.layout;
  return {run_of(layout.sq_bytes(), caps.sq_hops), run_of(layout.sge_bytes(), caps.sge_hops),
          run_of(layout.rq_bytes(), caps.rq_hops)};
}

// The driver reads both records to flush, even where the device reads neither.
Errno Qp::pin_memory(const UserCall& call) {
  const hnsx_ib_create_qp& request = call.request;
  ASSIGN_OR_RETURN(sq_record_, call.user.records().hold(request.sdb_addr, sizeof(u32)));
  if (description_.layout.rq_depth > 0)
    ASSIGN_OR_RETURN(rq_record_, call.user.records().hold(request.db_addr, sizeof(u32)));
  if (request.buf_addr == 0) return prepare_for_dca(call);
  return buffer_.pin(device_.ibdev, device_.pool, buffer_shape(), request.buf_addr,
                     description_.rq_inline ? Use::Write : Use::Read);
}

Errno Qp::allocate_memory(const hnsx_qp_sizes& sizes) {
  const hw::QpLayout& layout = description_.layout;
  const bool by_record =
      layout.rq_depth > 0 && device_.caps().has(hw::Capability::QpRecordDoorbell);
  DmaPool::Slice record;
  if (by_record) ASSIGN_OR_RETURN(record, device_.pool.allocate(sizeof(u32)));
  RETURN_IF_FAILED(buffer_.allocate(device_.pool, buffer_shape()));
  // The context of an XRC target must name a send ring, though nothing is ever posted to it.
  if (!send_cq_) return Errno::Ok;

  auto wr_ids = os::make_array<u64>(layout.sq_depth + layout.rq_depth);
  if (!wr_ids) return Errno::NoMemory;
  queues_ = os::make<KernelQueues>(*this, device_.bus, device_.caps(), description_, sizes,
                                   buffer_.view(), by_record ? record->as<u32>() : nullptr,
                                   std::move(wr_ids));
  if (!queues_) return Errno::NoMemory;
  queues_->rq_record = std::move(record);
  return Errno::Ok;
}

Errno Qp::add_filter(const hnsx_qp_sizes& asked) {
  if (!description_.signal_all || srq_) return Errno::NotSupported;
  ASSIGN_OR_RETURN(filter_, device_.make_gsi_filter({device_, *queues_, *send_cq_, owner_,
                                                     asked.max_send_wr, asked.max_recv_wr}));
  device_.set_gsi_filter(filter_.get());
  send_cq_->set_filter(filter_.get());
  return Errno::Ok;
}

// With all banks to draw from, QPs fill their chunks of HEM instead of a quarter of each.
hw::Banks Qp::banks() const {
  const Caps& caps = device_.caps();
  if (!send_cq_ || caps.has(hw::Extension::AnyBank)) return hw::kAllQpBanks;
  const bool limited = caps.has(hw::Capability::LimitedBanks) && description_.layout.sge_depth > 0;
  return hw::qp_banks_for(send_cq_->number()) & (limited ? hw::kLimitedQpBanks : hw::kAllQpBanks);
}

Errno Qp::reserve_entries(hnsx_qp_type type) {
  ASSIGN_OR_RETURN(number_, type == HNSX_QPT_GSI ? device_.qpns.claim(hw::kGsiQpn)
                                                 : device_.qpns.lease(banks()));
  description_.qpn = *number_;
  ASSIGN_OR_RETURN(qpc_, device_.qpcs.acquire(number()));
  return reserve_card_entries();
}

Errno Qp::reserve_card_entries() {
  const bool has_sccc = device_.caps().has(hw::Capability::QpFlowControl);
  const bool has_read_tables = !device_.caps().has(hw::Extension::NoReadTables);
  if (!has_sccc && !has_read_tables && description_.congestion != hw::Congestion::Dip)
    return Errno::Ok;
  card_ = os::make<CardEntries>();
  if (!card_) return Errno::NoMemory;

  if (has_sccc) {
    ASSIGN_OR_RETURN(card_->sccc, device_.scccs.acquire(number()));
    if (device_.hip08) RETURN_IF_FAILED(device_.hip08->congestion.clear(number()));
  }
  if (!has_read_tables) return Errno::Ok;
  // These may lie anywhere. Bank by bank, they fill their chunks however few banks are in use.
  const u32 place = (number() % hw::kQpBanks * device_.caps().qps.count + number()) / hw::kQpBanks;
  ASSIGN_OR_RETURN(card_->irrl, device_.irrls.acquire(place));
  ASSIGN_OR_RETURN(card_->trrl, device_.trrls.acquire(place));
  return Errno::Ok;
}

}  // namespace hnsx::driver
