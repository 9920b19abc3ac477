// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The private interface between libibverbs and its providers, for which distributions ship no
// header. These layouts hold from release 39 to 65; ops_table.hpp has the part that moves.
#pragma once

#include <infiniband/verbs.h>

#include "hw/types.hpp"

namespace hnsx::libibverbs {

struct DriverOps;

enum class MatchKind : u8 { End = 0, DriverId = 3 };

struct Match {
  void* driver_data;
  u64 driver_id;
  u16 pci_vendor;
  u16 pci_device;
  MatchKind kind;
};
static_assert(sizeof(Match) == 24);

// The library reads past the public part of a device, an MR and a QP.
struct VerbsDevice : ibv_device {
  const DriverOps* ops;
  int references;
  void* list[2];
  void* sysfs;
  u64 core_support;
};
static_assert(sizeof(VerbsDevice) == 712);

struct VerbsMr : ibv_mr {
  int type;  // 0: an ordinary region
  int access;
};
static_assert(sizeof(VerbsMr) == 56);

struct VerbsQp : ibv_qp {
  static constexpr u32 kExtended = 1 << 1;

  ibv_qp_ex& extended() { return *reinterpret_cast<ibv_qp_ex*>(static_cast<ibv_qp*>(this)); }

  u8 rest_of_qp_ex[sizeof(ibv_qp_ex) - sizeof(ibv_qp)];
  u32 comp_mask;  // without kExtended, ibv_qp_to_qp_ex gives null
  void* xrcd;
};
static_assert(sizeof(VerbsQp) == sizeof(ibv_qp_ex) + 16);

struct VerbsCq : ibv_cq {
  ibv_cq_ex& extended() { return *reinterpret_cast<ibv_cq_ex*>(static_cast<ibv_cq*>(this)); }

  u8 rest_of_cq_ex[sizeof(ibv_cq_ex) - sizeof(ibv_cq)];
};

// Releases before 44 have no names for these.
inline constexpr auto kWrAtomicWrite = static_cast<ibv_wr_opcode>(15);
inline constexpr u64 kQpExWithAtomicWrite = 1 << 12;
inline constexpr u64 kDeviceAtomicWrite = u64{1} << 40;

struct DriverOps {
  const char* name;
  u32 min_kernel_abi;
  u32 max_kernel_abi;
  const Match* matches;
  const void* static_providers;
  bool (*match_device)(void* sysfs);
  verbs_context* (*alloc_context)(ibv_device* device, int cmd_fd, void* private_data);
  verbs_context* (*import_context)(ibv_device* device, int cmd_fd);
  VerbsDevice* (*alloc_device)(void* sysfs);
  void (*uninit_device)(VerbsDevice* device);
};
static_assert(sizeof(DriverOps) == 72);

using Op = void (*)();

void register_driver(const DriverOps* ops) asm("verbs_register_driver_" HNSX_VERBS_PRIVATE_ABI);

// Allocates `size` zeroed bytes, for free(), that hold a verbs_context at `offset`. Takes over
// `cmd_fd`, even if it fails.
void* allocate_context(ibv_device* device, int cmd_fd, size_t size, std::uintptr_t offset,
                       u32 driver_id) asm("_verbs_init_and_alloc_context");

// As ibv_open_device, but alloc_context gets `private_data`.
ibv_context* open_device(ibv_device* device, const void* private_data) asm("verbs_open_device");

// A null entry keeps the library's default, which for most verbs is EOPNOTSUPP.
void set_ops(verbs_context* context, const Op* ops) asm("verbs_set_ops");

// Closes the context's descriptors.
void uninit_context(verbs_context* context) asm("verbs_uninit_context");

}  // namespace hnsx::libibverbs
