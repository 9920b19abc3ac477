// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/testing/test_engine.h"

#include "engine/testing/card.hpp"
#include "engine/testing/card_limits.hpp"

namespace hnsx::engine {
namespace {

struct TestHook final : CommandHook {
  explicit TestHook(Contexts& all) : contexts(all) {}

  bool is_stalled() const override { return stalled; }
  void on_reset() override { stalled = false; }

  std::optional<hw::CommandStatus> intercept(const hw::CommandHeader& header,
                                             std::span<hw::CommandBody> bodies) override {
    return card ? card->execute(header, bodies) : std::nullopt;
  }

  bool run_mailbox(const hw::MailboxPost& post, bool at_once) override {
    if (until_failure != 0 && --until_failure == 0) return false;
    return card ? card->run_mailbox(post, at_once) : contexts.execute(post);
  }

  void connect_abnormal(EventQueue::Interrupt interrupt) override {
    if (card) card->ecc.connect(interrupt);
  }

  Contexts& contexts;
  bool stalled = false;
  u32 until_failure = 0;
  std::optional<ImitatedCard> card;
};

TestHook& hook_of(Engine& engine) { return static_cast<TestHook&>(*engine.commands().hook); }

}  // namespace
}  // namespace hnsx::engine

using namespace hnsx;
using namespace hnsx::engine;

[[gnu::used]] void hnsx_engine_set_dma_offset(u64 offset) { dma_offset = offset; }

[[gnu::used]] hnsx_engine* hnsx_test_engine_create(hnsx_port* port,
                                                   const hnsx_engine_settings* settings,
                                                   const hnsx_imitation* imitation) {
  auto engine =
      os::make<hnsx_engine>(port, *settings, imitation ? traits_of(*imitation) : Traits{});
  if (!engine) return nullptr;
  auto hook = os::make<TestHook>(engine->contexts());
  if (!hook || !engine->start()) return nullptr;
  if (imitation) hook->card.emplace(*engine, *imitation);
  engine->commands().hook = std::move(hook);
  return engine.release();
}

[[gnu::used]] void hnsx_test_engine_fail_command(hnsx_engine* engine, u32 nth) {
  const CommandContext::Guard guard(engine->state().command_context);
  hook_of(*engine).until_failure = nth;
}

[[gnu::used]] void hnsx_test_engine_stall_commands(hnsx_engine* engine) {
  const CommandContext::Guard guard(engine->state().command_context);
  hook_of(*engine).stalled = true;
}

[[gnu::used]] void hnsx_test_engine_write_dwqe(hnsx_engine* engine, u32 qpn, const u64* words,
                                               u32 count) {
  hook_of(*engine).card->write_dwqe(qpn, {words, count});
}

[[gnu::used]] void hnsx_test_engine_take_stores(hnsx_engine* engine, hnsx_user_stores* stores) {
  *stores = hook_of(*engine).card->watch.take_stores();
}

[[gnu::used]] bool hnsx_test_engine_flip_bit(hnsx_engine* engine, u32 table) {
  const CommandContext::Guard guard(engine->state().command_context);
  return hook_of(*engine).card->ecc.flip(static_cast<hw::EccTable>(table));
}

[[gnu::used]] bool hnsx_test_engine_has_flipped_bit(hnsx_engine* engine) {
  const CommandContext::Guard guard(engine->state().command_context);
  return hook_of(*engine).card->ecc.has_error();
}
