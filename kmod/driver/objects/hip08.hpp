// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The work that only hip08 needs from its driver.
#pragma once

#include "driver/objects/pd.hpp"
#include "driver/objects/qp.hpp"

namespace hnsx::driver {

// hip08 may go on using a region whose entry is destroyed, for requests that are already in its
// pipeline. An empty WRITE that has looped back on each service level proves that there are none.
class PipelineFence : os::NonMovable {
 public:
  explicit PipelineFence(Device& device) : device_(device), pd_(device), cq_(device, nullptr) {}

  Errno start();
  void pass();

 private:
  Errno add_qp();
  static Errno connect_to_itself(Qp& qp, u8 service_level);
  Errno send_writes();

  Device& device_;
  Pd pd_;
  Cq cq_;
  os::Mutex<PipelineFence> lock_{"hnsx pipeline fence"};  // one fence at a time
  os::Vector<Qp> qps_;
  u32 open_ = 0;  // WRITEs that have not completed
};

// A new QP must not inherit the congestion state of the last one with its number.
class CongestionState : os::NonMovable {
 public:
  explicit CongestionState(CommandQueue& commands) : commands_(commands) {}

  Errno clear(u32 qpn);

 private:
  CommandQueue& commands_;
  os::Mutex<CongestionState> lock_{"hnsx SCCC"};  // guards the device's one "cleared" flag
};

struct Hip08 {
  explicit Hip08(Device& device) : fence(device), congestion(device.commands) {}

  PipelineFence fence;
  CongestionState congestion;
};

}  // namespace hnsx::driver
