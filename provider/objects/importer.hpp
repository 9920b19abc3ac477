// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the kernel keeps for a process that has imported a context.
#pragma once

#include <tuple>
#include <utility>

#include "abi/uverbs.hpp"
#include "uapi/hnsx-abi.h"

namespace hnsx::provider {

class Importer {
 public:
  // The process that opened the device has the number 0, and nothing to close.
  Importer(const Uverbs& uverbs, u32 number) : uverbs_(uverbs), number_(number) {}
  Importer(const Importer&) = delete;
  Importer& operator=(const Importer&) = delete;
  ~Importer() { close(); }

  // This fails only if the device is lost, and has let go of everything.
  void close() {
    if (number_ == 0) return;
    std::ignore =
        uverbs_.invoke(Method(HNSX_IB_OBJECT_IMPORT, HNSX_IB_METHOD_IMPORT_CLOSE)
                           .add_u32(HNSX_IB_ATTR_IMPORT_CLOSE_IMPORTER, std::exchange(number_, 0)));
  }

 private:
  const Uverbs& uverbs_;
  u32 number_;
};

}  // namespace hnsx::provider
