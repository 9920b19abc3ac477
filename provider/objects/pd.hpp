// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A protection domain; or a parent domain, which adds a thread domain or an allocator to one.
#pragma once

#include "objects/context.hpp"
#include "objects/td.hpp"

namespace hnsx::provider {

class Pd : public ibv_pd, public Used {
 public:
  explicit Pd(ibv_context* verbs);
  Pd(ibv_context* verbs, const ibv_parent_domain_init_attr& attributes);
  // One that exists already, in a context that is shared.
  Pd(ibv_context* verbs, u32 imported);
  int destroy();

  u32 number() const { return number_; }
  bool is_parent() const { return static_cast<bool>(base_); }
  bool has_allocator() const { return allocate_ != nullptr; }
  bool is_single_threaded() const { return static_cast<bool>(td_); }

  // Zeroed system pages, or null if the application leaves them to us. `resource` is a
  // HNSXDV_RES_TYPE.
  u8* allocate(size_t size, u64 resource);
  void free(u8* memory, u64 resource) { free_(this, allocator_context_, memory, resource); }

 private:
  u32 number_ = 0;

  // Of a parent domain.
  Use<Pd> base_{nullptr};
  Use<Td> td_{nullptr};
  decltype(ibv_parent_domain_init_attr::alloc) allocate_ = nullptr;
  decltype(ibv_parent_domain_init_attr::free) free_ = nullptr;
  void* allocator_context_ = nullptr;
};

}  // namespace hnsx::provider
