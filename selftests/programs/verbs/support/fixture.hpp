// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The fixture of every suite. A suite is an alias of it, whose prefix says where its tests hold:
// see the usage in main.cpp.
#pragma once

#include "support/random.hpp"
#include "support/traffic.hpp"

namespace verbs {

class Seeded : public testing::Test {
 protected:
  Seeded();
};

class TwoNodes : public Seeded {
 protected:
  Connection connected(const QpShape& shape = {}, const Path& path = {});
  testing::AssertionResult memory_matches_model();
  // So that no test can overlook a stray write.
  void TearDown() override { EXPECT_TRUE(memory_matches_model()); }

  Node local{options().local};
  Node remote{options().remote};
};

// For SCOPED_TRACE.
template <class... Parts>
std::string label(const Parts&... parts) {
  std::ostringstream text;
  ((text << parts << ' '), ...);
  return text.str();
}

inline const char* name_of(ibv_wr_opcode opcode) { return traits_of(opcode).name; }

// Random lengths, some of them 0, that add up to `total`.
std::vector<uint32_t> random_split(uint32_t total, uint32_t parts);

}  // namespace verbs
