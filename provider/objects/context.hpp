// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An open device: what its queues share.
#pragma once

#include <optional>

#include "abi/library.hpp"
#include "abi/uverbs.hpp"
#include "dca/pool.hpp"
#include "memory/fork_detector.hpp"
#include "memory/memlock.hpp"
#include "memory/pool.hpp"
#include "memory/region_table.hpp"
#include "memory/register_page.hpp"
#include "memory/slots.hpp"
#include "objects/importer.hpp"
#include "objects/qp_table.hpp"
#include "queues/limits.hpp"

namespace hnsx::provider {

class Context {
 public:
  enum class Origin : u8 { Opened, Imported };

  // `asked` is what hnsxdv_open_device was given, or null.
  Context(ibv_context& verbs, Origin origin, const hnsxdv_context_attr* asked)
      : Context(verbs, origin, dca_settings(asked)) {}
  // Before the descriptor closes: in an importer it lives on elsewhere, with all that it holds.
  void leave();

  const Uverbs& uverbs() const { return uverbs_; }
  const Limits& limits() const { return limits_; }
  Memlock memlock() const { return Memlock(has(HNSX_FEATURE_MEMLOCK_BINDS)); }
  u32 importer() const { return answer_.importer; }
  u32 cqe_size() const { return answer_.cqe_size; }
  bool has(hnsx_context_features feature) const { return (answer_.features & feature) != 0; }
  bool uses(hnsx_context_config option) const { return (answer_.config & option) != 0; }
  // A bit for each enum hnsx_congestion that a QP may ask for, and the one that it gets unasked.
  u32 congestion_algorithms() const { return answer_.congest_type; }
  u32 default_congestion() const { return answer_.default_congestion; }

  // In a child of fork(), the queues' memory is gone, the kernel's objects are still the parent's,
  // and a thread that no longer exists may hold any lock. So nothing may be changed or locked.
  bool is_inherited() const { return fork_detector_.is_in_child(); }

  // Once this holds, no more CQEs will be written.
  bool has_lost_device() const {
    return __atomic_load_n(&slots_.root().device_lost, __ATOMIC_ACQUIRE) != 0;
  }

  // One or the other is in force.
  bool uses_slots() const { return !registers_; }
  SlotTable& slots() { return slots_; }
  const RegisterPage& registers() const { return *registers_; }

  Pool& pool() { return pool_; }
  QpTable& qps() { return qps_; }
  // Null unless messages may come inline.
  RegionTable* regions() const { return regions_.get(); }
  // Null if DCA is off.
  DcaPool* dca() const { return dca_.get(); }

 private:
  Context(ibv_context& verbs, Origin origin, const std::optional<DcaSettings>& dca);

  ForkDetector fork_detector_;
  Uverbs uverbs_;
  SlotTable slots_;
  hnsx_ib_alloc_ucontext_resp answer_;
  Importer importer_;
  Limits limits_;
  std::optional<RegisterPage> registers_;
  Pool pool_;
  QpTable qps_;
  std::unique_ptr<RegionTable> regions_;
  std::unique_ptr<DcaPool> dca_;
};

// The end of what libibverbs allocates for each open device.
struct VerbsContext : ibv_context {
  Context* provider;
};

inline Context& context_of(ibv_context* context) {
  return *static_cast<VerbsContext*>(context)->provider;
}

inline bool is_inherited(ibv_context* context) { return context_of(context).is_inherited(); }

template <class Object>
bool is_inherited(const Object* object) {
  return is_inherited(object->context);
}

}  // namespace hnsx::provider
