// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/testing/test_engine.h"

#include "engine/testing/card.hpp"

namespace hnsx::engine {
namespace {

struct TestHook final : CommandHook {
  bool is_stalled() const override { return stalled; }
  bool fails_mailbox_operation() override { return until_failure != 0 && --until_failure == 0; }
  void on_reset() override { stalled = false; }

  std::optional<hw::CommandStatus> intercept(hw::Command command,
                                             std::span<hw::CommandBody> bodies) override {
    return card ? card->execute(command, bodies) : std::nullopt;
  }

  bool stalled = false;
  u32 until_failure = 0;
  std::optional<ImitatedCard> card;
};

TestHook& hook_of(Engine& engine) { return static_cast<TestHook&>(*engine.commands().hook); }

}  // namespace
}  // namespace hnsx::engine

using namespace hnsx;
using namespace hnsx::engine;

void hnsx_engine_set_dma_offset(u64 offset) { dma_offset = offset; }

hnsx_engine* hnsx_test_engine_create(hnsx_port* port, const hnsx_engine_settings* settings,
                                     const hnsx_imitation* imitation) {
  auto engine = os::make<hnsx_engine>(port, *settings,
                                      imitation ? ImitatedCard::traits_of(*imitation) : Traits{});
  auto hook = os::make<TestHook>();
  if (!engine || !hook || !engine->start()) return nullptr;
  if (imitation) hook->card.emplace(*engine, *imitation);
  engine->commands().hook = std::move(hook);
  return engine.release();
}

void hnsx_test_engine_fail_command(hnsx_engine* engine, u32 nth) {
  const CommandContext::Guard guard(engine->state().command_context);
  hook_of(*engine).until_failure = nth;
}

void hnsx_test_engine_stall_commands(hnsx_engine* engine) {
  const CommandContext::Guard guard(engine->state().command_context);
  hook_of(*engine).stalled = true;
}
