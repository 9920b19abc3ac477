// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/control/counter_sets.hpp"

namespace hnsx::engine {

bool CounterSets::create(u32 number) {
  CommandContext& command = device_.command_context;
  if (number == 0 || number >= hw::kCounterSets) return false;
  os::Box<Counters> set = command.make<Counters>(device_.settings.name);
  if (set && !*set) command.note_shortage();
  return set && *set && command.insert(sets_, number, set.get()) && set.release() != nullptr;
}

bool CounterSets::destroy(u32 number) {
  Counters* const set = sets_.load(number);
  if (set == nullptr || set->users != 0) return false;
  set->add_to(of_destroyed_);
  sets_.erase(number);
  os::Delete{}(set);
  return true;
}

void CounterSets::clear() {
  for (u32 number = 0; sets_.find_from(number); number++) destroy(number);
}

bool CounterSets::query(u32 number, hw::CounterValues& values) {
  if (number == hw::kAllCounterSets) {
    values = of_destroyed_;
    for (u32 each = 0; const Counters* set = sets_.find_from(each); each++) set->add_to(values);
    number = 0;
  } else {
    values = {};
  }
  const Counters* const set = find(number);
  if (set) set->add_to(values);
  return set != nullptr;
}

}  // namespace hnsx::engine
