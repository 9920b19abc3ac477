// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/cq.hpp"

#include <thread>

#include "support/wait.hpp"

namespace verbs {
namespace {

std::optional<uint32_t> immediate_of(const ibv_wc& wc) {
  if (!(wc.wc_flags & IBV_WC_WITH_IMM)) return std::nullopt;
  return be32toh(wc.imm_data);
}

std::string describe(const Completion& completion) {
  std::ostringstream text;
  text << "{id " << completion.id << ", " << ibv_wc_status_str(completion.status);
  if (completion.opcode) text << ", opcode " << *completion.opcode;
  if (completion.length) text << ", length " << *completion.length;
  if (completion.immediate) text << ", immediate " << *completion.immediate;
  if (completion.qpn) text << ", QP " << *completion.qpn;
  text << "}";
  return text.str();
}

std::string describe(const ibv_wc& wc) {
  return describe({wc.wr_id, wc.status, wc.opcode, wc.byte_len, immediate_of(wc), wc.qp_num});
}

void require_arrival(const std::optional<ibv_wc>& wc) { ASSERT_TRUE(wc) << "no completion"; }

}  // namespace

testing::AssertionResult matches(const ibv_wc& wc, const Completion& expected) {
  const bool received = wc.status == IBV_WC_SUCCESS && (wc.opcode & IBV_WC_RECV);
  if (wc.wr_id == expected.id && wc.status == expected.status &&
      wc.opcode == expected.opcode.value_or(wc.opcode) &&
      wc.byte_len == expected.length.value_or(wc.byte_len) &&
      wc.qp_num == expected.qpn.value_or(wc.qp_num) &&
      (!received || immediate_of(wc) == expected.immediate)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << describe(wc) << " came, not " << describe(expected);
}

Cq::Cq(const Node& node, uint32_t depth, ibv_comp_channel* channel)
    : cq_(own(ibv_create_cq(node.context(), static_cast<int>(depth), this, channel, 0), "CQ")) {}

Cq::Cq(const Node& node, ibv_cq_init_attr_ex attributes)
    : cq_(own(ibv_cq_ex_to_cq(ibv_create_cq_ex(node.context(), &attributes)), "extended CQ")) {}

std::optional<ibv_wc> Cq::poll() const {
  ibv_wc wc{};
  const int count = ibv_poll_cq(get(), 1, &wc);
  if (count == 1) return wc;
  EXPECT_EQ(count, 0) << "from ibv_poll_cq";
  return std::nullopt;
}

std::optional<ibv_wc> Cq::wait() const {
  std::optional<ibv_wc> wc;
  return eventually([&] { return (wc = poll()).has_value(); }) ? wc : std::nullopt;
}

ibv_wc Cq::next() const {
  const std::optional<ibv_wc> wc = wait();
  require_arrival(wc);
  return *wc;
}

testing::AssertionResult Cq::yields(const Completion& expected) const {
  if (const std::optional<ibv_wc> wc = wait()) return matches(*wc, expected);
  return testing::AssertionFailure() << describe(expected) << " never came";
}

testing::AssertionResult Cq::is_empty() const {
  if (const std::optional<ibv_wc> wc = poll()) {
    return testing::AssertionFailure() << describe(*wc) << " came unexpectedly";
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult Cq::stays_empty() const {
  std::this_thread::sleep_for(kQuietPeriod);
  return is_empty();
}

}  // namespace verbs
