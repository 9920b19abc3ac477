// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Regions of a dma-buf. With --memory=dmabuf, every other suite runs on such regions too.
#include <fcntl.h>

#include "support/plain_region.hpp"

namespace verbs {
namespace {

class Dmabuf : public TwoNodes {
 protected:
  ibv_mr* try_register(uint64_t offset, size_t length, int fd, unsigned access = kFullAccess) {
    return ibv_reg_dmabuf_mr(remote.pd(), offset, length, kIova + offset, fd,
                             static_cast<int>(access));
  }

  static constexpr uint64_t kIova = 1 << 30;
  const size_t size = 4 * page_size();
  const Descriptor file = memory_file(size);
  const Mapping mapping{size, file};
};

TEST_F(Dmabuf, ARegionHasItsRangeAndOutlivesTheDescriptor) {
  const std::span range = mapping.subspan(page_size() + 100, page_size());
  const uint64_t start = kIova + page_size() + 100;
  const auto mr = own(try_register(start - kIova, range.size(), dmabuf_of(file, size).get()), "MR");
  EXPECT_TRUE(write_lands(connected(), at(start, range.size(), *mr), range));
  EXPECT_TRUE(is_denied(connected(), IBV_WR_RDMA_READ, at(start + 1, range.size(), *mr)));
  EXPECT_TRUE(is_denied(connected(), IBV_WR_RDMA_READ, at(start - 1, 1, *mr)));
  EXPECT_EQ(std::ranges::count(mapping.first(start - kIova), 0), start - kIova);
}

TEST_F(Dmabuf, BadRequestsAreRefused) {
  const Descriptor buffer = dmabuf_of(file, size);
  EXPECT_EQ(creation_error(try_register(0, size, -1)), EBADF);
  EXPECT_EQ(creation_error(try_register(0, size, file.get())), EINVAL);
  EXPECT_EQ(creation_error(try_register(1, size, buffer.get())), EINVAL);
  EXPECT_EQ(creation_error(try_register(size, SIZE_MAX - size + 2, buffer.get())), EINVAL);
  EXPECT_EQ(creation_error(try_register(0, size, buffer.get(), IBV_ACCESS_REMOTE_WRITE)), EINVAL);
  EXPECT_EQ(creation_error(try_register(0, size, buffer.get())), 0);
}

}  // namespace
}  // namespace verbs
