// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "scene.hpp"

#include <sanitizer/asan_interface.h>

#include "queue/address_vector.hpp"

namespace hnsx::fuzz {
namespace {

using namespace hw;
using sim::require;
using test::Mr;

constexpr u32 kForeignPd = 1;
constexpr u32 kXrcd = 5;
constexpr u32 kAligned = -Mr::kStart % 64;
constexpr u32 kWindowEnd = kAligned + 4 * Scene::kMtu;

void poison_around(Mr& mr, u32 size) {
  constexpr u32 kLeadIn = Mr::kStart % kPageSize;
  ASAN_POISON_MEMORY_REGION(&mr.word(-kLeadIn), kLeadIn);
  ASAN_POISON_MEMORY_REGION(&mr.word(size), kPageSize - (kLeadIn + size) % kPageSize);
}

void bindable(Mpt& mpt) {
  hr_reg_enable(mpt, MPT_BIND_EN);
  hr_reg_enable(mpt, MPT_FLUSH_EN);
}

void read_only(Mpt& mpt) {
  bindable(mpt);
  hr_reg_clear(mpt, MPT_LW_EN);
  hr_reg_clear(mpt, MPT_RW_EN);
  hr_reg_clear(mpt, MPT_ATOMIC_EN);
}

void hidden(Mpt& mpt) {
  read_only(mpt);
  hr_reg_enable(mpt, MPT_LW_EN);
  hr_reg_clear(mpt, MPT_RR_EN);
}

void foreign(Mpt& mpt) {
  bindable(mpt);
  hr_reg_write(mpt, MPT_PD, kForeignPd);
}

// Any use of it dereferences Mr::kStart.
void physical(Mpt& mpt) {
  bindable(mpt);
  hr_reg_enable(mpt, MPT_PA);
}

test::Tweak<Mpt> window(bool type_2) {
  return [type_2](Mpt& mpt) {
    hr_reg_write(mpt, MPT_ST, MptState::Free);
    hr_reg_write(mpt, MPT_PBL_BA, 0);
    hr_reg_enable(mpt, MPT_MR_MW);
    hr_reg_write(mpt, MPT_BQP, type_2);
    hr_reg_enable(mpt, MPT_L_INV_EN);
    hr_reg_enable(mpt, MPT_R_INV_EN);
  };
}

test::Tweak<Srqc> xrc(const test::Cq& cq, u32 xrcd, u32 pd) {
  return [&cq, xrcd, pd](Srqc& srqc) {
    hr_reg_enable(srqc, SRQC_SRQ_TYPE);
    hr_reg_write(srqc, SRQC_XRC_CQN, cq.cqn);
    hr_reg_write(srqc, SRQC_XRCD, xrcd);
    hr_reg_write(srqc, SRQC_PD, pd);
  };
}

Gid host(bool ipv6, u8 number) { return ipv6 ? test::ipv6(number) : test::ipv4(number); }

}  // namespace

Scene::Scene(Input& input)
    : device(network, host(input.flag(), 1), input.flag()),
      peer(network, host(!is_ipv4(device.address()), 2)),
      input_(input),
      open_(device, kRegionSize, bindable),
      other_(device, kRegionSize),
      read_only_(device, kRegionSize, read_only),
      hidden_(device, 2 * kWindowEnd, hidden),
      foreign_(device, kRegionSize, foreign),
      physical_(device, 0, physical),
      fast_(device, 8, Mr::for_fast_registration),
      window_1_(device, 0, window(false)),
      window_2_(device, 0, window(true)),
      paged_(device, kRegionSize),
      xrc_cq_(device, 16),
      shared_(device, 2),
      foreign_xrc_(device, 0, xrc(xrc_cq_, kXrcd + 1, kForeignPd)),
      xrc_(std::in_place, device, 0, xrc(xrc_cq_, kXrcd, 0)),
      neighbour_(device, [](test::QpChange& change) { hr_reg_write(change, QPC_PD, kForeignPd); }) {
  poison_around(open_, kRegionSize);
  poison_around(other_, kRegionSize);
  poison_around(fast_, 0);
  poison_around(foreign_, 0);
  ASAN_POISON_MEMORY_REGION(&foreign_.word(kPageSize - Mr::kStart % kPageSize), kPageSize);
  foreign_xrc_.post(foreign_.all());
  neighbour_.connect(device.address(), neighbour_.qpn);
}

Scene::~Scene() {
  sim::fail_allocations({});
  require(read_only_.untouched(), "a region that may only be read is not written");
  expect_neighbour_unharmed();
}

void Scene::expect_neighbour_unharmed() {
  require(neighbour_.receive_cq.empty(), "the neighbour gets no stray completion");
  neighbour_.post_receive({});
  neighbour_.post(queue::begin_wqe(WqeOpcode::Send, queue::kSendSignaled), {});
  require(sim::run_until([this] { return !neighbour_.send_cq.empty(); }, sim::kMillisecond) &&
              neighbour_.poll_send()->status() == CqeStatus::Success,
          "the neighbour's QP still works");
}

test::Tweak<test::QpChange> Scene::qp_of(Service service, Receives receives) {
  const u8 quirks = input_.any<u8>();
  return [=, this](test::QpChange& change) {
    hr_reg_write(change, QPC_TST, service);
    hr_reg_write(change, QPC_MTU, Mtu::B256);
    hr_reg_write(change, QPC_AT, 1);
    hr_reg_write(change, QPC_RRE, (quirks & 1) == 0);
    hr_reg_write(change, QPC_RWE, (quirks & 2) == 0);
    hr_reg_write(change, QPC_ATE, (quirks & 4) == 0);
    if ((quirks & 8) != 0) hr_reg_write(change, QPC_SR_MAX, 0);
    if ((quirks & 16) != 0) hr_reg_write(change, QPC_RETRY_NUM_INIT, 1);
    if ((quirks & 32) != 0) hr_reg_write(change, QPC_RNR_NUM_INIT, 1);
    hr_reg_write(change, QPCEX_SEND_STATES, (quirks & 64) != 0);
    hr_reg_write(change, QPCEX_FLUSH_EN, (quirks & 128) == 0);
    if (receives != Receives::Own) hr_reg_write(change, QPC_RQ_SHIFT, 0);
    hr_reg_write(change, QPC_SRQ_EN, receives == Receives::Shared);
    hr_reg_write(change, QPC_SRQN, shared_.srqn);
    hr_reg_write(change, QPC_XRC_QP_TYPE, receives == Receives::Xrc);
    if (service == Service::Xrc) hr_reg_write(change, QPC_QKEY_XRCD, kXrcd);
  };
}

u32 Scene::any_key() {
  const Mr* mr =
      input_.among<const Mr*>({&open_, &open_, &open_, &other_, &window_1_, &window_2_, &read_only_,
                               &foreign_, &physical_, &fast_, &*paged_, &*paged_, &*paged_});
  const u32 key = input_.around(mr->key());
  return key == hidden_.key() ? 0 : key;
}

u32 Scene::any_length() {
  return input_.around(
      input_.among({8U, kMtu, 0U, 1U, 16U, 32U, 64U, 2 * kMtu, 3 * kMtu + 9, kRegionSize}));
}

test::UserSge Scene::any_sge(u32 length) {
  constexpr u32 kLastOfPage = kPageSize - Mr::kStart % kPageSize - 8;
  const u64 offset =
      input_.among({kAligned, 0U, kLastOfPage, kRegionSize - length, kWindowEnd - length});
  const u64 start = input_.rarely() ? 0 : Mr::kStart;
  return {input_.around(start + offset), length, any_key()};
}

u32 Scene::any_srqn() {
  return input_.around(input_.among({xrc_srqn_, xrc_srqn_, foreign_xrc_.srqn, shared_.srqn}));
}

void Scene::post_receive(test::Qp& qp, Receives receives) {
  const auto any_buffer = [this] { return any_sge(input_.rarely() ? any_length() : 4 * kMtu); };
  if (receives == Receives::Own) {
    test::Sges sges(1 + input_.below(3));
    std::ranges::generate(sges, any_buffer);
    qp.post_receive(sges);
  } else if (receives != Receives::None && ++shared_receives_ < test::Srq::kDepth) {
    test::Srq& srq = receives == Receives::Xrc && xrc_ ? *xrc_ : shared_;
    srq.post(any_buffer());
    if (input_.rarely()) *srq.indices.at(input_.below(8)) = input_.any<u8>();
  }
}

void Scene::open_a_window(test::Qp& qp) {
  ASAN_POISON_MEMORY_REGION(&hidden_.word(0), kAligned);
  ASAN_POISON_MEMORY_REGION(&hidden_.word(kWindowEnd), kWindowEnd);
  qp.post_as_is(any_bind(hidden_.sge(kAligned, kWindowEnd - kAligned)));
}

SendWqe Scene::any_bind(const test::UserSge& memory) {
  const bool type_2 = input_.flag();
  const u8 denied = input_.any<u8>();
  SendWqe wqe = queue::begin_wqe(WqeOpcode::BindWindow, queue::kSendSignaled);
  queue::set_remote(wqe, memory.addr, memory.lkey);
  hr_reg_write(wqe, BIND_LEN, memory.length);
  hr_reg_write(wqe, BIND_NEW_RKEY,
               input_.rarely() ? any_key() : (type_2 ? window_2_ : window_1_).key());
  hr_reg_write(wqe, BIND_MW_TYPE, type_2);
  hr_reg_write(wqe, BIND_RR, (denied & 1) == 0);
  hr_reg_write(wqe, BIND_RW, (denied & 2) == 0);
  hr_reg_write(wqe, BIND_ATOMIC, (denied & 4) == 0);
  hr_reg_write(wqe, BIND_ZBVA, (denied & 8) != 0);
  return wqe;
}

void Scene::address_datagram(SendWqe& wqe, const Gid& address, u32 qpn) {
  queue::AddressVector path{};
  path.dgid = input_.among({address, peer.address(), test::ipv4(1), test::ipv6(1)});
  path.hop_limit = 64;
  queue::set_destination(wqe, path, input_.around(qpn), input_.around(test::Qp::kQkey));
}

void Scene::post_request(test::Qp& qp, Service service, const Gid& address, u32 qpn) {
  using enum WqeOpcode;
  const WqeOpcode opcode =
      input_.among({Send, Write, Read, FetchAdd, CompareSwap, SendWithImm, WriteWithImm,
                    SendWithInv, AtomicWrite, BindWindow, LocalInvalidate, FastRegister, Flush});
  if (opcode == BindWindow)
    return qp.post_as_is(any_bind(any_sge(input_.flag() ? any_length() : 4 * kMtu)));
  if (opcode == FastRegister) return qp.post_as_is(fast_.fast_registration(fast_.key()));

  SendWqe wqe = queue::begin_wqe(opcode, queue::kSendSignaled ^ input_.below(8));
  const u32 length = any_length() % (2 * kRegionSize);
  if (service == Service::Ud) {
    address_datagram(wqe, address, qpn);
  } else {
    const test::UserSge remote = any_sge(length);
    queue::set_remote(wqe, remote.addr, remote.lkey);
    if (service == Service::Xrc) hr_reg_write(wqe, RC_WQE_XRC_SRQN, any_srqn());
  }
  if (opcode == SendWithInv || opcode == LocalInvalidate) hr_reg_write(wqe, WQE_INV_KEY, any_key());

  if (opcode == Flush) {
    hr_reg_write(wqe, WQE_MSG_LEN, length);
    hr_reg_write(wqe, FLUSH_PLACEMENT, kFlushGlobal ^ input_.below(16));
    hr_reg_write(wqe, FLUSH_SELECTIVITY, input_.below(4));
    return qp.post_as_is(wqe);
  }

  if ((opcode == FetchAdd || opcode == CompareSwap) && is_wide_atomic(length))
    return qp.post_wide_atomic(wqe, any_sge(length), Bytes(length, 1));
  if (length < test::Qp::kMaxInline && input_.rarely())
    return qp.post_inline(wqe, Bytes(std::max(length, 1U), 1));
  test::Sges sges;
  for (u32 left = length; left > 0; left -= sges.back().length)
    sges.push_back(any_sge(sges.size() < 6 ? left - input_.any<u8>() % left : left));
  qp.post(wqe, sges);
}

void Scene::disturb() {
  if (const u32 period = input_.below(4); period != 0)
    sim::fail_allocations(
        [period, count = 0U]() mutable { return period > 1 && ++count % period == 0; });
  else if (input_.flag())
    xrc_.reset();
  else
    input_.among({&open_, &other_, &window_1_, &window_2_})->deregister();
}

void Scene::page() {
  for (const test::Fault& fault : std::exchange(device.faults, {})) {
    if (input_.rarely())
      device.answer(fault, static_cast<PageAnswer>(input_.below(4)));
    else
      require(paged_.resolve(fault), "only an on-demand region faults");
  }
  if (input_.flag()) paged_.unmap(input_.below(paged_.pages()));
}

}  // namespace hnsx::fuzz
