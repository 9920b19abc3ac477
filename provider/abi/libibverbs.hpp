// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The private interface between libibverbs and its providers, for which distributions ship no
// header. These layouts hold from release 39 to 65, whichever headers we were built with.
// library.hpp and ops_table.hpp have the parts that move.
#pragma once

#include <infiniband/verbs.h>

#include "hw/types.hpp"

namespace hnsx::libibverbs {

inline constexpr u32 kAtomicWriteSince = 44, kFlushSince = 45;

struct DriverOps;
// A verbs_context as the running library lays it out. It ends with the ibv_context.
struct LibraryContext;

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

enum class MrType : int { Ordinary = 0, Imported = 2, Dmabuf = 3 };

struct VerbsMr : ibv_mr {
  MrType type;
  int access;
};
static_assert(sizeof(VerbsMr) == 56);

// The start of an ibv_mr_init_attr, which came with release 59.
struct MrAttributes {
  static constexpr u64 kIova = 1, kAddress = 2, kFd = 4, kFdOffset = 8;

  size_t length;
  int access;
  u64 comp_mask;
  u64 iova;
  void* addr;
  int fd;
  u64 fd_offset;
};

using Op = void (*)();

// An ibv_qp_ex, which has grown at its end, and then the library's own mask and XRCD.
struct VerbsQp : ibv_qp {
  static constexpr size_t kOldestQpEx = offsetof(ibv_qp_ex, wr_abort) + sizeof(Op);

  ibv_qp_ex& extended() { return *reinterpret_cast<ibv_qp_ex*>(static_cast<ibv_qp*>(this)); }

  // Without this, ibv_qp_to_qp_ex gives null.
  void mark_extended(u32 release) {
    constexpr u32 kExtended = 1 << 1;
    newer[(release >= kAtomicWriteSince) + (release >= kFlushSince)].comp_mask = kExtended;
  }

  void set_atomic_write(u32 release, void (*op)(ibv_qp_ex*, u32, u64, const void*)) {
    if (release >= kAtomicWriteSince) newer[0].op = reinterpret_cast<Op>(op);
  }

  void set_flush(u32 release, void (*op)(ibv_qp_ex*, u32, u64, size_t, u8, u8)) {
    if (release >= kFlushSince) newer[1].op = reinterpret_cast<Op>(op);
  }

  u8 rest_of_qp_ex[kOldestQpEx - sizeof(ibv_qp)];
  union {
    Op op;
    u32 comp_mask;
  } newer[4];
};
static_assert(sizeof(VerbsQp) == VerbsQp::kOldestQpEx + 32);

struct VerbsCq : ibv_cq {
  ibv_cq_ex& extended() { return *reinterpret_cast<ibv_cq_ex*>(static_cast<ibv_cq*>(this)); }

  u8 rest_of_cq_ex[sizeof(ibv_cq_ex) - sizeof(ibv_cq)];
};

// Releases before 44 have no names for these.
inline constexpr auto kWrAtomicWrite = static_cast<ibv_wr_opcode>(15);
inline constexpr u64 kQpExWithAtomicWrite = 1 << 12;
inline constexpr u64 kDeviceAtomicWrite = u64{1} << 40;
// Those before 45 none for these.
inline constexpr auto kWrFlush = static_cast<ibv_wr_opcode>(14);
inline constexpr u64 kQpExWithFlush = 1 << 11;
// And those before 65 none for this.
inline constexpr u32 kParentDomainUnprotectedAlloc = 1 << 2;

struct DriverOps {
  const char* name;
  u32 min_kernel_abi;
  u32 max_kernel_abi;
  const Match* matches;
  const void* static_providers;
  bool (*match_device)(void* sysfs);
  LibraryContext* (*alloc_context)(ibv_device* device, int cmd_fd, void* private_data);
  LibraryContext* (*import_context)(ibv_device* device, int cmd_fd);
  VerbsDevice* (*alloc_device)(void* sysfs);
  void (*uninit_device)(VerbsDevice* device);
};
static_assert(sizeof(DriverOps) == 72);

}  // namespace hnsx::libibverbs
