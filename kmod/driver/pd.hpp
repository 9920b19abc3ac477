// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A protection domain, which to the device is just a number.
#pragma once

#include "driver/device.hpp"

struct hnsx_pd {};

namespace hnsx::driver {

class Pd : public hnsx_pd, os::Pinned {
 public:
  explicit Pd(Device& device) : device_(device) {}

  Errno create() {
    ASSIGN_OR_RETURN(number_, device_.pdns.lease());
    return Errno::Ok;
  }

  Device& device() const { return device_; }
  u32 number() const { return *number_; }

 private:
  Device& device_;
  NumberPool::Number number_;
};

}  // namespace hnsx::driver
