// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The ways into the engine. It is compiled as a whole program, of which only these stay visible.
#include "engine/engine.h"

#include "engine/control/engine.hpp"

using hnsx::engine::SlotSet;

struct hnsx_slot_set : SlotSet {
  using SlotSet::SlotSet;
};

[[gnu::used]] hnsx_engine* hnsx_engine_create(hnsx_port* port,
                                              const hnsx_engine_settings* settings) {
  auto engine = hnsx::os::make<hnsx_engine>(port, *settings, hnsx::engine::Traits{});
  return engine && engine->start() ? engine.release() : nullptr;
}

[[gnu::used]] void hnsx_engine_destroy(hnsx_engine* engine) { hnsx::os::Delete{}(engine); }

[[gnu::used]] u32 hnsx_engine_vectors(const hnsx_engine* engine) { return engine->vectors(); }

[[gnu::used]] u32 hnsx_engine_read32(hnsx_engine* engine, u32 offset) {
  return engine->read32(offset);
}

[[gnu::used]] void hnsx_engine_write32(hnsx_engine* engine, u32 offset, u32 value) {
  engine->write32(offset, value);
}

[[gnu::used]] void hnsx_engine_write64(hnsx_engine* engine, u32 offset, u64 value) {
  engine->write64(offset, value);
}

[[gnu::used]] int hnsx_engine_request_irq(hnsx_engine* engine, u32 vector, void (*handler)(void*),
                                          void* arg) {
  return to_kernel(engine->request_irq(vector, {handler, arg}));
}

[[gnu::used]] void hnsx_engine_free_irq(hnsx_engine* engine, u32 vector) {
  engine->free_irq(vector);
}

[[gnu::used]] hnsx_slot_set* hnsx_engine_slots_open(hnsx_engine* engine, u64 root_dma) {
  return hnsx::os::make<hnsx_slot_set>(engine->state(), engine->poller(), root_dma).release();
}

[[gnu::used]] void hnsx_engine_slots_close(hnsx_slot_set* set) { hnsx::os::Delete{}(set); }

[[gnu::used]] int hnsx_engine_slot_bind(hnsx_slot_set* set, u32 slot, u64 page_dma, u32 qpn) {
  return to_kernel(set->bind(slot, page_dma, qpn));
}

[[gnu::used]] void hnsx_engine_slot_unbind(hnsx_slot_set* set, u32 slot) { set->unbind(slot); }

[[gnu::used]] void hnsx_engine_slots_wake(hnsx_slot_set* set) { set->wake(); }

[[gnu::used]] int hnsx_engine_group_attach(hnsx_engine* engine, const u8* gid, u32 qpn) {
  return to_kernel(engine->state().groups.attach(hnsx::gid_at(gid), qpn));
}

[[gnu::used]] int hnsx_engine_group_detach(hnsx_engine* engine, const u8* gid, u32 qpn) {
  return to_kernel(engine->state().groups.detach(hnsx::gid_at(gid), qpn));
}

[[gnu::used]] void hnsx_engine_wait_for_copies(hnsx_engine* engine, u32 key) {
  engine->wait_for_copies(key);
}

[[gnu::used]] void hnsx_engine_wipe(hnsx_engine* engine) { engine->commands().wipe(); }

[[gnu::used]] void hnsx_engine_release_routes(hnsx_engine* engine) {
  engine->state().release_routes();
}

[[gnu::used]] void hnsx_engine_frame_left(hnsx_engine* engine, u32 socket, u32 queued) {
  engine->state().sockets.on_frame_left(socket, queued);
}

[[gnu::used]] u64 hnsx_engine_claim(hnsx_engine* engine, const hnsx_arrival* arrival,
                                    const hnsx_ingress* ingress) {
  return engine->state().claim(*arrival, *ingress);
}

[[gnu::used]] void hnsx_engine_receive(hnsx_engine* engine, hnsx_arrival* arrival,
                                       const hnsx_ingress* ingress) {
  engine->state().receive(hnsx::engine::Arrival(arrival), *ingress);
}

[[gnu::used]] void hnsx_engine_arrival_lost(hnsx_engine* engine) {
  engine->state().count_drop(hnsx::hw::Counter::RxNoMemory);
}

[[gnu::used]] void hnsx_engine_icmp_error(hnsx_engine* engine, const hnsx_icmp_error* error) {
  engine->state().on_icmp_error(*error);
}
