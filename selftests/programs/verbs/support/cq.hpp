// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A completion queue, and what to expect of it.
#pragma once

#include <optional>

#include "support/node.hpp"

namespace verbs {

// Fields left empty are not compared, except that a successful receive with no `immediate` must
// carry none.
struct Completion {
  uint64_t id = 0;
  ibv_wc_status status = IBV_WC_SUCCESS;
  std::optional<ibv_wc_opcode> opcode{};
  std::optional<uint32_t> length{};
  std::optional<uint32_t> immediate{};
  std::optional<uint32_t> qpn{};
};

testing::AssertionResult matches(const ibv_wc& wc, const Completion& expected);

class Cq {
 public:
  Cq(const Node& node, uint32_t depth, ibv_comp_channel* channel = nullptr);

  Cq(const Node& node, ibv_cq_init_attr_ex attributes);

  ibv_cq* get() const { return cq_.get(); }

  std::optional<ibv_wc> poll() const;
  // Ends the test if nothing comes.
  ibv_wc next() const;
  testing::AssertionResult yields(const Completion& expected) const;
  testing::AssertionResult is_empty() const;
  testing::AssertionResult stays_empty() const;

 private:
  std::optional<ibv_wc> wait() const;

  Handle<ibv_cq> cq_;
};

}  // namespace verbs
