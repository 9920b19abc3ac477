// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Whether a context has a DCA pool, and of what size: from hnsxdv_open_device, or the environment.
#pragma once

#include <optional>

#include "hw/types.hpp"

struct hnsxdv_context_attr;

namespace hnsx::provider {

// In bytes, each a whole number of system pages.
struct DcaSizes {
  u64 unit;
  u64 min;
  u64 max;
};

struct DcaSettings {
  DcaSizes sizes;
  bool required;    // the program itself asked, so a device without DCA is an error
  bool by_default;  // for RC QPs that do not say
  bool automatic;   // nobody asked: it is only for the RC QPs that `ulimit -l` leaves no room for
};

// `asked` may be null. Gives nothing if DCA is off, or is not mentioned and `ulimit -l` is
// unlimited. Throws EINVAL for a bad setting, after naming it on stderr.
std::optional<DcaSettings> dca_settings(const hnsxdv_context_attr* asked);

}  // namespace hnsx::provider
