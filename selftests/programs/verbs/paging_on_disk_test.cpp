// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// On-demand regions over a file in TMPDIR, which must be on a block device.
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include <filesystem>

#include "support/plain_region.hpp"

namespace verbs {
namespace {

class OnDisk : public TwoNodes {
 protected:
  static constexpr size_t kSize = 64 << 10;

  OnDisk() { EXPECT_EQ(ftruncate(file.get(), kSize), 0); }

  // Past the page cache.
  testing::AssertionResult disk_holds(const Slice& expected) const {
    EXPECT_EQ(fsync(file.get()), 0);
    const Descriptor direct(
        open(("/proc/self/fd/" + std::to_string(file.get())).c_str(), O_RDONLY | O_DIRECT));
    const Mapping buffer(kSize);
    EXPECT_EQ(read(direct.get(), buffer.data(), kSize), kSize);
    return testing::AssertionResult(holds(buffer, expected));
  }

  Slice write() {
    const Slice source = local.take(kSize);
    EXPECT_EQ(status_of(connection, IBV_WR_RDMA_WRITE, source, named(mapping, *mr)),
              IBV_WC_SUCCESS);
    return source;
  }

  void freeze(bool frozen) const { ASSERT_EQ(ioctl(file.get(), frozen ? FIFREEZE : FITHAW, 0), 0); }

  const Descriptor file{
      open(std::filesystem::temp_directory_path().c_str(), O_TMPFILE | O_RDWR, 0600)};
  const Mapping mapping{kSize, file};
  Handle<ibv_mr> mr = register_address_space(remote.pd(), kFullAccess);
  const Connection connection = connected();
};

TEST_F(OnDisk, EveryWriteReachesTheFile) {
  for (int round = 0; round < 3; ++round) ASSERT_TRUE(disk_holds(write()));
  const Slice last = write();
  mr.reset();
  EXPECT_TRUE(disk_holds(last));
}

TEST_F(OnDisk, APageThatWasEvictedComesBack) {
  const Slice source = write();
  ASSERT_EQ(fsync(file.get()), 0);
  ASSERT_EQ(madvise(mapping.data(), kSize, MADV_PAGEOUT), 0);
  EXPECT_TRUE(read_gives(connection, named(mapping, *mr), {source.data, kSize}));
}

TEST_F(OnDisk, TruncatedPagesAreGone) {
  write();
  ASSERT_EQ(ftruncate(file.get(), 0), 0);
  EXPECT_TRUE(is_denied(connection, IBV_WR_RDMA_READ, named(mapping, *mr)));
}

// A write to a frozen file system waits. Eight timeouts of 268 ms would end the connection.
TEST_F(OnDisk, ASlowFaultOutlastsTheRetriesAndHoldsUpNoOtherQp) {
  const Connection slow = connected({}, {.ack_timeout = 16});
  const Mapping other(kSize);
  const Slice source = local.take(kSize);
  freeze(true);
  slow.requester.post(
      {.opcode = IBV_WR_RDMA_WRITE, .local = {source}, .remote = named(mapping, *mr)});
  std::this_thread::sleep_for(std::chrono::seconds(3));
  EXPECT_TRUE(write_lands(connection, named(other, *mr)));
  EXPECT_TRUE(slow.requester.sends().is_empty());
  freeze(false);
  EXPECT_TRUE(slow.requester.sends().yields({}));
  EXPECT_TRUE(disk_holds(source));
}

}  // namespace
}  // namespace verbs
