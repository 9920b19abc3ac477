// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// QP attributes on their way into the context and back, and the sizes of a QP's rings.
#include "driver/contexts/qp_context.hpp"

#include "driver/objects/qp.hpp"
#include "harness/test.hpp"

namespace hnsx::driver {
namespace {

using hw::QpState;

constexpr Caps kCaps{.qpc = {.entry_size = 512}, .max_rd_atomic = 16, .max_mtu = hw::Mtu::B4096};
constexpr u32 kAllRemote =
    HNSX_ACCESS_REMOTE_WRITE | HNSX_ACCESS_REMOTE_READ | HNSX_ACCESS_REMOTE_ATOMIC;

// A context, kept as the device keeps it.
struct Model {
  void move(QpState to, hnsx_qp_attr attr = {}) {
    attr.state = static_cast<u8>(to);
    change = {};
    describe_change(change, caps, qp, {}, hr_reg_read(qpc, hw::QPC_QP_ST), attr, requested);
    change.apply_to(qpc);
  }

  Caps caps = kCaps;
  QpDescription qp{.qpn = 8};
  hw::Qpc qpc{};
  hw::Change<hw::Qpc> change;
  RequestedAttributes requested;
};

TEST(qp_context, a_card_is_finished_with_its_sends_modulo_the_depth) {
  hw::Qpc qpc{};
  hr_reg_write(qpc, hw::QPC_QP_ST, QpState::Rts);
  hr_reg_write(qpc, hw::QPC_SQ_SHIFT, 6);
  hr_reg_write(qpc, hw::QPC_RETRY_MSG_MSN, 5);
  EXPECT_TRUE(is_finished_with(qpc, kCaps, HNSX_DCA_SEND, {.send = 3 * 64 + 5}));
  EXPECT_FALSE(is_finished_with(qpc, kCaps, HNSX_DCA_SEND, {.send = 6}));
  EXPECT_FALSE(is_finished_with(qpc, kCaps, HNSX_DCA_WHOLE, {.send = 5}));
  hr_reg_write(qpc, hw::QPC_QP_ST, QpState::Error);
  EXPECT_TRUE(is_finished_with(qpc, kCaps, HNSX_DCA_WHOLE, {.send = 6}));
}

TEST(qp_context, attributes_come_back_as_they_were_set) {
  const auto model = os::make<Model>();
  ASSERT_TRUE(model);
  const hnsx_path path{.dgid = {0xfe, 0x80, 3},
                       .dmac = {2, 4, 6, 8, 10, 12},
                       .vlan = 100,
                       .flow_label = 0x54321,
                       .sgid_index = 7,
                       .hop_limit = 63,
                       .traffic_class = 0xb8,
                       .service_level = 5};
  model->move(QpState::Init, {.mask = HNSX_QP_ACCESS_FLAGS, .access = kAllRemote});
  model->move(QpState::Rtr,
              {.mask = HNSX_QP_AV | HNSX_QP_PATH_MTU | HNSX_QP_DEST_QPN | HNSX_QP_RQ_PSN |
                       HNSX_QP_MAX_DEST_RD_ATOMIC | HNSX_QP_MIN_RNR_TIMER,
               .rq_psn = 0,
               .dest_qpn = 0xabcdef,
               .path_mtu = 2,
               .path = path,
               .min_rnr_timer = 12,
               .max_dest_rd_atomic = 4});
  model->move(QpState::Rts, {.mask = HNSX_QP_SQ_PSN | HNSX_QP_TIMEOUT | HNSX_QP_RETRY_CNT |
                                     HNSX_QP_RNR_RETRY | HNSX_QP_MAX_QP_RD_ATOMIC,
                             .sq_psn = 0xff12'3456,
                             .timeout = 14,
                             .retry_cnt = 6,
                             .rnr_retry = 7,
                             .max_rd_atomic = 8});

  const hnsx_qp_attr now = attributes_in(model->qpc, kCaps, model->requested);
  EXPECT_EQ(now.state, 3);
  EXPECT_EQ(now.access, kAllRemote);
  EXPECT_EQ(now.dest_qpn, 0xabcdef);
  EXPECT_EQ(now.path_mtu, 2);
  EXPECT_EQ(now.sq_psn, 0x12'3456);
  EXPECT_EQ(now.timeout, 14);
  EXPECT_EQ(now.retry_cnt, 6);
  EXPECT_EQ(now.rnr_retry, 7);
  EXPECT_EQ(now.min_rnr_timer, 12);
  EXPECT_EQ(now.max_rd_atomic, 8);
  EXPECT_EQ(now.max_dest_rd_atomic, 4);
  EXPECT_MEMEQ(&now.path, &path, offsetof(hnsx_path, roce_v1) + 1);

  EXPECT_EQ(hr_reg_read(model->qpc, hw::QPC_TC), 0x2e);
  EXPECT_EQ(hr_reg_read(model->qpc, hw::QPC_UDPSPN), 0xc334);
  EXPECT_EQ(hr_reg_read(model->qpc, hw::QPC_RAQ_PSN), 0xff'ffff);
  EXPECT_EQ(hr_reg_read(model->qpc, hw::QPC_LP_PKTN_INI), 1);
}

TEST(qp_context, only_a_kernel_qp_may_register_memory) {
  for (const bool privileged : {false, true}) {
    const auto model = os::make<Model>();
    ASSERT_TRUE(model);
    model->qp.privileged = privileged;
    model->move(QpState::Init);
    EXPECT_EQ(hr_reg_read(model->qpc, hw::QPC_FRE), privileged);
  }
}

TEST(qp_context, reads_and_atomics_need_a_responder_depth) {
  const auto model = os::make<Model>();
  ASSERT_TRUE(model);
  model->move(QpState::Init, {.mask = HNSX_QP_ACCESS_FLAGS, .access = kAllRemote});
  EXPECT_TRUE(hr_reg_read(model->qpc, hw::QPC_RWE));
  EXPECT_FALSE(hr_reg_read(model->qpc, hw::QPC_RRE) || hr_reg_read(model->qpc, hw::QPC_ATE));

  model->move(QpState::Rtr, {.mask = HNSX_QP_MAX_DEST_RD_ATOMIC, .max_dest_rd_atomic = 1});
  EXPECT_TRUE(hr_reg_read(model->qpc, hw::QPC_RRE) && hr_reg_read(model->qpc, hw::QPC_ATE));

  model->move(QpState::Rts, {.mask = HNSX_QP_ACCESS_FLAGS, .access = HNSX_ACCESS_REMOTE_READ});
  EXPECT_TRUE(hr_reg_read(model->qpc, hw::QPC_RRE));
  EXPECT_FALSE(hr_reg_read(model->qpc, hw::QPC_RWE) || hr_reg_read(model->qpc, hw::QPC_ATE));
}

// Bits 603 and 605.
TEST(qp_context, wide_atomics_are_allowed_exactly_when_plain_ones_are) {
  const auto model = os::make<Model>();
  ASSERT_TRUE(model);
  const auto bits = [&] { return model->qpc.words[18] & 0x2800'0000; };
  const auto move = [&](QpState to, u32 access) {
    model->move(to, {.mask = HNSX_QP_ACCESS_FLAGS, .access = access});
    return bits();
  };
  EXPECT_EQ(move(QpState::Init, kAllRemote), 0);
  model->move(QpState::Rtr, {.mask = HNSX_QP_MAX_DEST_RD_ATOMIC, .max_dest_rd_atomic = 1});
  EXPECT_EQ(bits(), 0x2800'0000);
  EXPECT_EQ(move(QpState::Rts, HNSX_ACCESS_REMOTE_READ), 0);
  EXPECT_EQ(move(QpState::Rts, HNSX_ACCESS_REMOTE_ATOMIC), 0x2800'0000);
}

TEST(hip08, timers_are_offset_for_its_fast_clock) {
  const auto model = os::make<Model>();
  ASSERT_TRUE(model);
  model->caps.hip08 = true;
  const auto code_for = [&](u8 timeout) {
    model->move(QpState::Rts, {.mask = HNSX_QP_TIMEOUT, .timeout = timeout});
    return hr_reg_read(model->qpc, hw::QPC_AT);
  };
  EXPECT_EQ(code_for(0), 0);
  EXPECT_EQ(code_for(31), 30);
  EXPECT_EQ(code_for(14), 24);
  EXPECT_EQ(attributes_in(model->qpc, model->caps, model->requested).timeout, 14);

  model->move(QpState::Rts, {.mask = HNSX_QP_MIN_RNR_TIMER, .min_rnr_timer = 12});
  EXPECT_EQ(hr_reg_read(model->qpc, hw::QPC_MIN_RNR_TIME), 1);
}

TEST(hip08, only_it_takes_the_vlan_from_the_context) {
  for (const bool hip08 : {false, true}) {
    const auto model = os::make<Model>();
    ASSERT_TRUE(model);
    model->caps.hip08 = hip08;
    model->move(QpState::Rtr, {.mask = HNSX_QP_AV, .path = {.vlan = 100}});
    EXPECT_EQ(hr_reg_read(model->qpc, hw::QPC_SQ_VLAN_EN), hip08);
    EXPECT_EQ(hr_reg_read(model->qpc, hw::QPC_RQ_VLAN_EN), hip08);
  }
}

TEST(hip08, a_receive_keeps_an_entry_to_end_its_list) {
  EXPECT_EQ(layout_for({.hip08 = true}, hw::Service::Rc, {64, 64, 1, 3, 0}).rq_sges, 4);
  EXPECT_EQ(layout_for({.hip08 = true}, hw::Service::Rc, {64, 64, 1, 4, 0}).rq_sges, 8);
  EXPECT_EQ(layout_for(kCaps, hw::Service::Rc, {64, 64, 1, 4, 0}).rq_sges, 4);
}

TEST(hip08, has_small_entries_and_no_fast_registration) {
  const auto answers = os::make<CapsAnswers>();
  ASSERT_TRUE(answers);
  hr_reg_write(answers->a, hw::PF_CAPS_A_CQE_SZ, 32);
  hr_reg_write(answers->c, hw::PF_CAPS_C_CAP_FLAGS, hw::bits_of(hw::Capability::FastRegistration));
  for (const u8 revision : {hw::kRevisionHip08, hw::kRevisionHip09}) {
    const bool small = revision == hw::kRevisionHip08;
    const Caps caps = decode_caps(*answers, {.vectors = 4, .revision = revision}, hw::kPageShift);
    EXPECT_EQ(caps.qpc.entry_size, small ? 256 : 512);
    EXPECT_EQ(caps.cqe_size, small ? 32 : 64);
    EXPECT_EQ(caps.ceq.entry_size, small ? 4 : 64);
    EXPECT_EQ(caps.aeq.entry_size, small ? 16 : 64);
    EXPECT_EQ(caps.has(hw::Capability::FastRegistration), !small);
  }
}

TEST(caps, wide_atomics_need_a_responder_entry_of_100_bytes) {
  const auto answers = os::make<CapsAnswers>();
  ASSERT_TRUE(answers);
  hr_reg_write(answers->c, hw::PF_CAPS_C_CAP_FLAGS, hw::bits_of(hw::Capability::Atomic));
  for (const u32 bytes : {48, 99, 100}) {
    hr_reg_write(answers->b, hw::PF_CAPS_B_TRRL_ENTRY_SZ, bytes);
    EXPECT_EQ(decode_caps(*answers, {.vectors = 4}, hw::kPageShift).wide_atomics, bytes == 100);
  }
}

TEST(qp_context, odd_depths_never_let_a_requester_overrun_its_responder) {
  const auto model = os::make<Model>();
  ASSERT_TRUE(model);
  model->move(QpState::Init, {.mask = HNSX_QP_MAX_QP_RD_ATOMIC | HNSX_QP_MAX_DEST_RD_ATOMIC,
                              .max_rd_atomic = 5,
                              .max_dest_rd_atomic = 5});
  EXPECT_EQ(hr_reg_read(model->qpc, hw::QPC_SR_MAX), 2);
  EXPECT_EQ(hr_reg_read(model->qpc, hw::QPC_RR_MAX), 3);
}

TEST(qp_context, odd_depths_come_back_as_they_were_set_and_are_exact_where_they_can_be) {
  const auto model = os::make<Model>();
  ASSERT_TRUE(model);
  for (const bool exact : {false, true}) {
    model->caps.extensions = exact ? hw::bits_of(hw::Extension::ExactReadDepth) : 0;
    model->move(QpState::Init, {.mask = HNSX_QP_MAX_QP_RD_ATOMIC | HNSX_QP_MAX_DEST_RD_ATOMIC,
                                .max_rd_atomic = 12,
                                .max_dest_rd_atomic = 5});
    const hnsx_qp_attr now = attributes_in(model->qpc, model->caps, model->requested);
    EXPECT_EQ(now.max_rd_atomic, 12);
    EXPECT_EQ(now.max_dest_rd_atomic, 5);
    EXPECT_EQ(hr_reg_read(model->qpc, hw::QPCEX_SR_DEPTH), exact ? 12 : 0);
  }
}

TEST(qp_context, values_that_do_not_fit_are_refused_only_when_named) {
  constexpr hnsx_qp_attr kTooLarge{.dest_qpn = 1 << 24,
                                   .path_mtu = 6,
                                   .path = {.service_level = 8},
                                   .timeout = 32,
                                   .retry_cnt = 8,
                                   .rnr_retry = 8,
                                   .min_rnr_timer = 32,
                                   .max_rd_atomic = 17,
                                   .max_dest_rd_atomic = 17};
  constexpr hnsx_qp_attr kLargest{.mask = ~0U,
                                  .dest_qpn = (1 << 24) - 1,
                                  .path_mtu = 5,
                                  .path = {.flow_label = 0xfffff, .service_level = 7},
                                  .timeout = 31,
                                  .retry_cnt = 7,
                                  .rnr_retry = 7,
                                  .min_rnr_timer = 31,
                                  .max_rd_atomic = 16,
                                  .max_dest_rd_atomic = 16};
  EXPECT_EQ(check_attributes(kCaps, kLargest), Errno::Ok);
  EXPECT_EQ(check_attributes(kCaps, kTooLarge), Errno::Ok);
  for (const u32 bit : {HNSX_QP_DEST_QPN, HNSX_QP_PATH_MTU, HNSX_QP_AV, HNSX_QP_TIMEOUT,
                        HNSX_QP_RETRY_CNT, HNSX_QP_RNR_RETRY, HNSX_QP_MIN_RNR_TIMER,
                        HNSX_QP_MAX_QP_RD_ATOMIC, HNSX_QP_MAX_DEST_RD_ATOMIC}) {
    hnsx_qp_attr attr = kTooLarge;
    attr.mask = bit;
    EXPECT_EQ(check_attributes(kCaps, attr), Errno::Invalid);
  }
  EXPECT_EQ(check_attributes(kCaps, {.mask = HNSX_QP_PATH_MTU, .path_mtu = 0}), Errno::Invalid);
}

TEST(qp_layout, the_smallest_send_only_qp_is_one_page) {
  EXPECT_EQ(layout_for(kCaps, hw::Service::Rc, {1, 0, 2, 0, 32}).bytes(), 4096);
}

TEST(qp_layout, rings_follow_each_other_on_page_boundaries) {
  const hw::QpLayout layout = layout_for(kCaps, hw::Service::Rc, {100, 65, 5, 3, 0});
  EXPECT_EQ(layout.sge_offset(), 128 * 64);
  EXPECT_EQ(layout.rq_offset(), 128 * 64 + 128 * 4 * 16);
  EXPECT_EQ(layout.bytes(), 128 * 64 + 128 * 4 * 16 + 128 * 4 * 16);
}

TEST(qp_layout, inline_data_and_datagrams_need_the_extended_ring) {
  EXPECT_EQ(layout_for(kCaps, hw::Service::Rc, {64, 0, 1, 0, 1024}).sge_depth, 64 * 64);
  EXPECT_EQ(layout_for(kCaps, hw::Service::Ud, {64, 0, 0, 0, 0}).sge_depth, 256);
}

}  // namespace
}  // namespace hnsx::driver
