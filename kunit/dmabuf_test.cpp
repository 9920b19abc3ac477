// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Which exporters' buffers a CPU can reach.
#include "harness/test.hpp"
#include "os/result.hpp"

extern "C" {
#include "exporter.h"
}

namespace hnsx {
namespace {

TEST(dmabuf, only_memory_that_stays_in_ram_is_taken) {
  EXPECT_EQ(from_kernel(map_buffer_of(IN_RAM)), Errno::Ok);
  for (const exporter refused : {WITHOUT_VMAP, IN_DEVICE_MEMORY, MOVABLE})
    EXPECT_EQ(from_kernel(map_buffer_of(refused)), Errno::NotSupported);
}

}  // namespace
}  // namespace hnsx
