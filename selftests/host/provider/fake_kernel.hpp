// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Stands in for the driver behind the provider's ioctls: it hands out numbers, and remembers what
// it was told. Each test plays the device itself, through the memory that the provider announced.
#pragma once

#include <infiniband/verbs.h>
#include <rdma/ib_user_verbs.h>

#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "fake_dca.hpp"
#include "hw/registers.hpp"
#include "uapi/hnsx-abi.h"

namespace hnsx::test {

// The attributes of one ioctl.
class Call {
 public:
  explicit Call(void* message);

  u16 object() const { return object_; }
  u16 method() const { return method_; }
  u32 handle(u16 attribute) const { return attributes_.at(attribute).data; }
  void set_new_handle(u32 handle) const { *first_data_ = handle; }

  template <class T>
  T read(u16 attribute) const {
    T value{};
    std::memcpy(&value, find(attribute, sizeof(T)), sizeof(T));
    return value;
  }

  template <class T>
  void write(u16 attribute, const T& value) const {
    std::memcpy(find_output(attribute, sizeof(T)), &value, sizeof(T));
  }

 private:
  struct Attribute {
    u16 size;
    u64 data;
  };

  const void* find(u16 attribute, size_t size) const;
  void* find_output(u16 attribute, size_t size) const;

  u16 object_;
  u16 method_;
  __u64* first_data_;
  std::map<u16, Attribute> attributes_;
};

struct FakeKernel {
  static constexpr u32 kPdn = 0x55;
  static constexpr u32 kFirstCqn = 0x123;
  static constexpr u32 kFirstSrqn = 0x456;
  static constexpr u32 kFirstQpn = 0x789;

  struct Cq {
    u32 depth;
    hnsx_ib_create_cq driver;
    u32 produced = 0;
  };

  struct Qp {
    u32 max_recv_wr;
    u32 max_recv_sge;
    u32 max_send_sge;
    u32 max_inline_data;
    hnsx_ib_create_qp driver;
    u8 state = IBV_QPS_RESET;
    // The records as they were at the last modify to ERR.
    u32 sends_flushed = 0;
    u32 receives_flushed = 0;
  };

  FakeKernel();
  ~FakeKernel();

  int handle(const Call& call);

  // Held during each ioctl. Recursive, since `after_modify` may make another.
  std::recursive_mutex mutex;

  // What the device is like.
  bool slots = true;
  bool records = true;
  bool has_dca = true;
  u32 revision = hw::kRevisionHip09;
  u32 features = HNSX_FEATURE_LOCAL_INV | HNSX_FEATURE_ATOMICS | HNSX_FEATURE_WIDE_ATOMICS;
  std::map<u64, int> errors;           // by command
  std::function<void()> after_modify;  // runs once, just before the next modify_qp returns

  // What it was told. An object's handle is its index.
  hnsx_slot_root* root = nullptr;
  static constexpr u64 kWake = ~u64{0};  // stands for that method among the commands
  std::vector<u64> commands;
  std::vector<Cq> cqs;
  std::vector<hnsx_ib_create_srq> srqs;
  std::vector<Qp> qps;
  FakeDca dca;

 private:
  void get_context(const Call& call);
  void create_cq(const Call& call);
  void create_srq(const Call& call);
  void create_qp(const Call& call);
  void modify_qp(const Call& call);
  void query_qp(const Call& call);
};

}  // namespace hnsx::test
