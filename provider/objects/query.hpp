// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The attributes of the device and of its port.
#pragma once

#include "abi/uverbs.hpp"
#include "uapi/hnsx-abi.h"

namespace hnsx::provider {

int query_device(const Uverbs& uverbs, ibv_device_attr_ex& attributes);
// What changes all the time: the clock and the speed of the link.
int query_readings(const Uverbs& uverbs, hnsx_ib_query_device_resp& readings);
int query_port(const Uverbs& uverbs, u8 port, ibv_port_attr& attributes);

}  // namespace hnsx::provider
