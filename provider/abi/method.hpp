// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One ioctl to the kernel's uverbs layer: a method of an object, and its attributes.
#pragma once

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include <span>

#include "hw/types.hpp"

namespace hnsx::provider {

inline u64 address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

// A structure for the kernel to read, or none.
struct Input {
  Input() = default;
  template <class T>
  Input(const T* object) : data(object), size(sizeof(T)) {}
  template <class T>
  explicit Input(std::span<T> array)
      : data(array.data()), size(static_cast<u16>(array.size_bytes())) {}

  const void* data = nullptr;
  u16 size = 0;
};

// A structure for the kernel to fill, or none.
struct Output {
  Output() = default;
  template <class T>
  Output(T* object) : data(object), size(sizeof(T)) {}

  void* data = nullptr;
  u16 size = 0;
};

class Method {
 public:
  Method(u16 object, u16 id) : object_(object), id_(id) {}

  Method& add(u16 id, Input input);
  Method& add(u16 id, Output output);
  Method& add_u32(u16 id, u32 value) { return add(id, Input(&value)); }
  Method& add_u64(u16 id, u64 value) { return add(id, Input(&value)); }
  Method& add_handle(u16 id, u32 handle) { return append(id, 0, handle); }
  Method& add_descriptor(u16 id, int fd) { return append(id, 0, static_cast<u64>(s64{fd})); }
  Method& add_driver_data(Input request, Output answer) {
    return add(UVERBS_ATTR_UHW_IN, request).add(UVERBS_ATTR_UHW_OUT, answer);
  }

  // Returns 0 or a positive errno.
  [[nodiscard]] int invoke(int fd);
  // Of an object that the method made, whose attribute was the first.
  u32 new_handle() const;

 private:
  static constexpr size_t kMaxAttributes = 16;

  u16 length() const { return sizeof(ib_uverbs_ioctl_hdr) + attributes_ * sizeof(ib_uverbs_attr); }
  Method& append(u16 id, u16 size, u64 data);

  alignas(u64) u8 message_[sizeof(ib_uverbs_ioctl_hdr) + kMaxAttributes * sizeof(ib_uverbs_attr)];
  u16 object_;
  u16 id_;
  u16 attributes_ = 0;
};

}  // namespace hnsx::provider
