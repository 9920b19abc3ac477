// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Protection domains and XRC domains, which to the device are just numbers.
#pragma once

#include "driver/objects/device.hpp"

struct hnsx_pd {};
struct hnsx_xrcd {};

namespace hnsx::driver {

template <class Handle, NumberPool Device::*Pool>
class NumberedDomain : public Handle, os::NonMovable {
 public:
  explicit NumberedDomain(Device& device) : device_(device) {}

  Errno create() {
    ASSIGN_OR_RETURN(number_, (device_.*Pool).lease());
    return Errno::Ok;
  }

  Device& device() const { return device_; }
  u32 number() const { return *number_; }

 private:
  Device& device_;
  NumberPool::Number number_;
};

using Pd = NumberedDomain<hnsx_pd, &Device::pdns>;
using Xrcd = NumberedDomain<hnsx_xrcd, &Device::xrcdns>;

}  // namespace hnsx::driver
