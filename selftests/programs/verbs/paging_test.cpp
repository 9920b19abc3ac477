// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// On-demand paging. With --memory, every other suite runs on such regions too.
#include <sys/syscall.h>

#include <atomic>

#include "support/plain_region.hpp"
#include "support/stranger.hpp"
#include "support/wait.hpp"

namespace verbs {
namespace {

constexpr size_t kHugePage = 2 << 20;

size_t resident_pages(std::span<uint8_t> pages) {
  std::vector<uint8_t> flags(pages.size() / page_size());
  EXPECT_EQ(mincore(pages.data(), pages.size(), flags.data()), 0);
  return std::ranges::count_if(flags, [](uint8_t flag) { return flag & 1; });
}

// The parameter says whether the region is implicit.
class HnsxPaging : public TwoNodes, public testing::WithParamInterface<bool> {
 protected:
  static Handle<ibv_mr> on_demand(const Node& node, std::span<uint8_t> bytes,
                                  unsigned access = kOnDemand) {
    if (GetParam()) return register_address_space(node.pd(), access);
    return own(ibv_reg_mr(node.pd(), bytes.data(), bytes.size(), access), "on-demand MR");
  }

  std::span<uint8_t> pages(size_t first, size_t count = 1) const {
    return mapping.subspan(first * page_size(), count * page_size());
  }

  // Nothing else can then be mapped there, as it could after munmap().
  static void forbid(std::span<uint8_t> range) {
    ASSERT_EQ(mmap(range.data(), range.size(), PROT_NONE, Mapping::kAnonymous | MAP_FIXED, -1, 0),
              range.data());
  }

  int advise(ibv_advise_mr_advice advice, const Slice& range,
             uint32_t flags = IBV_ADVISE_MR_FLAG_FLUSH) {
    ibv_sge sge = to_sges({range}).front();
    return ibv_advise_mr(remote.pd(), advice, flags, &sge, 1);
  }

  uint64_t counted(const std::string& name) const {
    return remote.counters().at(name) - before.at(name);
  }

  const Mapping mapping{12 * page_size()};
  Handle<ibv_mr> mr = on_demand(remote, mapping);
  const Connection connection = connected();
  const Counters before = remote.counters();
};

INSTANTIATE_TEST_SUITE_P(, HnsxPaging, testing::Bool(),
                         [](const auto& run) { return run.param ? "Implicit" : "Explicit"; });

TEST_P(HnsxPaging, OnlyWhatIsTouchedIsFaultedAndOnlyOnce) {
  EXPECT_EQ(resident_pages(mapping), 0);
  for (int round = 0; round < 3; ++round)
    ASSERT_TRUE(write_lands(connection, named(pages(2, 3), *mr)));
  EXPECT_EQ(resident_pages(mapping), 3);
  EXPECT_EQ(counted("odp_faults"), 1);
  EXPECT_EQ(counted("odp_pages"), 3);

  ASSERT_EQ(madvise(pages(3).data(), page_size(), MADV_DONTNEED), 0);
  EXPECT_EQ(counted("odp_invalidations"), 1);
  EXPECT_TRUE(read_gives(connection, named(pages(3), *mr), Bytes(page_size())));
  mr.reset();
  EXPECT_EQ(counted("odp_pages"), 0);
}

TEST_P(HnsxPaging, ASparseRegionCostsWhatIsTouchedAndNoLockedMemory) {
  Stranger user([] {
    constexpr size_t kSize = size_t{64} << 30, kPlaces = 8;
    Node from(options().local), to(options().remote);
    const Connection own_connection{Qp(from), Qp(to)};
    const Mapping sparse(kSize);
    ASSERT_EQ(madvise(sparse.data(), kSize, MADV_NOHUGEPAGE), 0);
    const auto region = on_demand(to, sparse);
    for (size_t place = 1; place <= kPlaces; ++place)
      ASSERT_TRUE(write_lands(own_connection,
                              named(sparse.subspan(kSize / kPlaces * place - 100, 100), *region)));
    raise(SIGSTOP);
  });
  ASSERT_TRUE(
      eventually([&] { return counted("odp_pages") >= 8 || user.has_ended(); }, 6 * kDeadline));
  EXPECT_EQ(counted("odp_pages"), 8);
  EXPECT_LE(counted("odp_table_bytes"), 32 * 4096);
  EXPECT_FALSE(user.has_ended());
  EXPECT_TRUE(user.dies_when_killed());
  EXPECT_TRUE(eventually([&] { return counted("odp_table_bytes") == 0; }));
}

TEST_P(HnsxPaging, AnUnmappedAddressFailsOnlyItsOwnQp) {
  ASSERT_TRUE(write_lands(connection, named(pages(0, 4), *mr)));
  ASSERT_EQ(munmap(pages(2).data(), page_size()), 0);
  const Slice across = named(pages(1, 3), *mr), hole = named(pages(2).first(8), *mr);
  EXPECT_TRUE(is_denied(connected(), IBV_WR_RDMA_WRITE, across));
  EXPECT_TRUE(is_denied(connected(), IBV_WR_RDMA_READ, hole));
  EXPECT_TRUE(is_denied(connected(), IBV_WR_ATOMIC_FETCH_AND_ADD, hole));

  const Connection sending = connected();
  sending.requester.receive({.into = {local.take(8)}});
  sending.responder.post({.local = {hole}});
  EXPECT_TRUE(sending.responder.sends().yields({.status = IBV_WC_LOC_PROT_ERR}));

  const Connection reading = connected();
  reading.responder.post({.opcode = IBV_WR_RDMA_READ, .local = {hole}, .remote = local.take(8)});
  EXPECT_TRUE(reading.responder.sends().yields({.status = IBV_WC_LOC_PROT_ERR}));

  const Connection receiving = connected();
  receiving.responder.receive({.into = {hole}});
  receiving.requester.post({.local = {local.take(8)}});
  EXPECT_TRUE(receiving.responder.receives().yields({.status = IBV_WC_LOC_PROT_ERR}));

  EXPECT_GE(counted("odp_fault_errors"), 6);
  EXPECT_TRUE(write_lands(connection, named(pages(3, 2), *mr)));
}

TEST_P(HnsxPaging, TheKernelsAddressesAreOutOfReach) {
  for (const uint64_t address :
       {uint64_t{0}, uint64_t{0xffff'8880'0010'0000}, uint64_t{1} << 62, UINT64_MAX - 8})
    EXPECT_TRUE(is_denied(connected(), IBV_WR_RDMA_READ, at(address, 8, *mr))) << address;
}

TEST_P(HnsxPaging, ItFollowsTheAddressAndNotThePage) {
  const std::span first = pages(0, 2), second = pages(6, 2);
  ASSERT_TRUE(write_lands(connection, named(mapping, *mr)));
  const Bytes moved(first.begin(), first.end());
  ASSERT_EQ(mremap(first.data(), first.size(), first.size(), MREMAP_MAYMOVE | MREMAP_FIXED,
                   second.data()),
            second.data());
  forbid(first);
  EXPECT_TRUE(read_gives(connection, named(second, *mr), moved));
  EXPECT_TRUE(is_denied(connected(), IBV_WR_RDMA_READ, named(first, *mr)));

  ASSERT_EQ(mprotect(first.data(), first.size(), PROT_READ | PROT_WRITE), 0);
  EXPECT_TRUE(write_lands(connection, named(first, *mr)));
  EXPECT_TRUE(std::ranges::equal(second, moved));
}

TEST_P(HnsxPaging, ItObeysTheProtectionOfPages) {
  const Slice target = named(pages(1), *mr);
  ASSERT_TRUE(write_lands(connection, target));
  ASSERT_EQ(mprotect(target.data, target.length, PROT_READ), 0);
  EXPECT_TRUE(read_gives(connection, target, pages(1)));
  EXPECT_TRUE(is_denied(connected(), IBV_WR_RDMA_WRITE, target));
}

// The first read maps the one page of zeros that all processes share.
TEST_P(HnsxPaging, AWriteAfterAReadGetsAPageOfItsOwn) {
  ASSERT_TRUE(read_gives(connection, named(pages(0, 2), *mr), Bytes(2 * page_size())));
  ASSERT_TRUE(write_lands(connection, named(pages(0), *mr)));
  EXPECT_TRUE(std::ranges::equal(pages(1), Bytes(page_size())));
}

TEST_P(HnsxPaging, AChildOfForkKeepsItsOwnCopy) {
  ASSERT_TRUE(write_lands(connection, named(mapping, *mr)));
  const Bytes at_fork(mapping.begin(), mapping.end());
  const auto is_written = shared_with_strangers<std::atomic<bool>>();
  Child child([&] {
    ASSERT_TRUE(eventually([&] { return is_written->load(); }));
    EXPECT_TRUE(std::ranges::equal(mapping, at_fork));
  });
  EXPECT_TRUE(write_lands(connection, named(mapping, *mr)));
  *is_written = true;
  EXPECT_TRUE(child.ends_well());
}

TEST_P(HnsxPaging, PagesThatHaveBeenTakenAwayAreNeverTouchedAgain) {
  const Mapping aside(mapping.size());
  const Slices sources =
      local.memory().take_each({uint32_t(mapping.size()), uint32_t(mapping.size())});
  const std::jthread writer([&](const std::stop_token& stop) {
    for (size_t turn = 0; !stop.stop_requested(); ++turn)
      ASSERT_EQ(status_of(connection, IBV_WR_RDMA_WRITE, sources[turn % 2], named(mapping, *mr)),
                IBV_WC_SUCCESS);
  });
  for (int round = 0; round < 30; ++round) {
    ASSERT_TRUE(eventually([&] { return resident_pages(mapping) > 0; }));
    std::this_thread::sleep_for(std::chrono::microseconds(random_between(0, 2000)));
    ASSERT_EQ(mremap(mapping.data(), mapping.size(), mapping.size(),
                     MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, aside.data()),
              aside.data());
    std::ranges::fill(aside, 0);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    ASSERT_EQ(std::ranges::count(aside, 0), aside.size());
  }
}

TEST_P(HnsxPaging, ARegionCanGoWhileItIsBeingFaulted) {
  for (int round = 0; round < 20; ++round) {
    const Mapping fresh(mapping.size());
    auto region = on_demand(remote, fresh);
    const Connection doomed = connected();
    doomed.requester.post({.opcode = IBV_WR_RDMA_WRITE,
                           .local = {local.take(fresh.size())},
                           .remote = named(fresh, *region)});
    std::this_thread::sleep_for(std::chrono::microseconds(round * round * 5));
    region.reset();
    const Bytes left(fresh.begin(), fresh.end());
    const ibv_wc_status status = doomed.requester.sends().next().status;
    ASSERT_TRUE(status == IBV_WC_SUCCESS || status == IBV_WC_REM_ACCESS_ERR) << status;
    ASSERT_TRUE(std::ranges::equal(fresh, left));
  }
}

TEST_P(HnsxPaging, AHugePageTakesOneFault) {
  const Mapping room(2 * kHugePage);
  const std::span huge =
      room.subspan(-reinterpret_cast<uintptr_t>(room.data()) % kHugePage, kHugePage);
  const auto region = on_demand(remote, huge);
  constexpr int kCollapse = 25;  // MADV_COLLAPSE
  huge[0] = 1;
  if (page_size() != 4096 || madvise(huge.data(), huge.size(), kCollapse) != 0)
    GTEST_SKIP() << "no huge page";
  for (size_t offset = 0; offset < kHugePage; offset += kHugePage / 16)
    ASSERT_TRUE(write_lands(connection, named(huge.subspan(offset, 5000), *region)));
  EXPECT_EQ(counted("odp_faults"), 1);

  // That splits it.
  ASSERT_EQ(madvise(huge.data(), page_size(), MADV_DONTNEED), 0);
  EXPECT_TRUE(write_lands(connection, named(huge.first(3 * page_size()), *region)));
}

TEST_P(HnsxPaging, PrefetchedPagesNeedNoFault) {
  ASSERT_EQ(advise(IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, named(pages(0, 4), *mr)), 0);
  EXPECT_EQ(counted("odp_prefetches"), 4);
  ASSERT_EQ(advise(IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, named(pages(4, 4), *mr), 0), 0);
  ASSERT_TRUE(eventually([&] { return counted("odp_prefetches") == 8; }));

  pages(8)[0] = 1;
  ASSERT_EQ(advise(IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT, named(pages(8, 4), *mr)), 0);
  EXPECT_EQ(resident_pages(mapping), 9);
  ASSERT_EQ(advise(IBV_ADVISE_MR_ADVICE_PREFETCH, named(pages(9), *mr)), 0);

  EXPECT_TRUE(write_lands(connection, named(pages(0, 8), *mr)));
  EXPECT_TRUE(read_gives(connection, named(pages(8, 2), *mr), pages(8, 2)));
  EXPECT_EQ(counted("odp_faults"), 0);
}

TEST_P(HnsxPaging, BadAdviceIsRefused) {
  const auto write = IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE;
  const auto readable = on_demand(remote, mapping, IBV_ACCESS_ON_DEMAND);
  const auto others = on_demand(local, mapping);
  const auto pinned = own(ibv_reg_mr(remote.pd(), pages(0).data(), 1, kFullAccess), "MR");
  EXPECT_EQ(advise(write, named(mapping, *readable)), EPERM);
  EXPECT_NE(advise(write, named(mapping, *others)), 0);
  EXPECT_EQ(advise(write, named(pages(0).first(1), *pinned)), EFAULT);
  EXPECT_EQ(advise(write, at(UINT64_MAX - 8, 100, *mr)), EFAULT);
  EXPECT_EQ(advise(static_cast<ibv_advise_mr_advice>(3), named(mapping, *mr)), EOPNOTSUPP);
  forbid(pages(5));
  EXPECT_EQ(advise(write, named(mapping, *mr)), EFAULT);
}

TEST_P(HnsxPaging, SecretMemoryIsRefused) {
  const int fd = static_cast<int>(syscall(SYS_memfd_secret, 0));
  if (fd < 0) GTEST_SKIP() << "no memfd_secret";
  const Descriptor file(fd);
  ASSERT_EQ(ftruncate(fd, static_cast<off_t>(page_size())), 0);
  const Mapping secret(page_size(), file);
  secret[0] = 1;
  EXPECT_TRUE(is_denied(connection, IBV_WR_RDMA_READ, named(secret, *on_demand(remote, secret))));
}

using HnsxPagingRules = TwoNodes;

TEST_F(HnsxPagingRules, EveryOperationIsAnnounced) {
  ibv_device_attr_ex device{};
  ASSERT_EQ(ibv_query_device_ex(local.context(), nullptr, &device), 0);
  EXPECT_EQ(device.odp_caps.general_caps, IBV_ODP_SUPPORT | IBV_ODP_SUPPORT_IMPLICIT);
  EXPECT_EQ(device.odp_caps.per_transport_caps.rc_odp_caps, 0xff);
  EXPECT_EQ(device.xrc_odp_caps, 0xff & ~IBV_ODP_SUPPORT_RECV);
  EXPECT_EQ(device.odp_caps.per_transport_caps.ud_odp_caps,
            IBV_ODP_SUPPORT_SEND | IBV_ODP_SUPPORT_RECV | IBV_ODP_SUPPORT_SRQ_RECV);
}

TEST_F(HnsxPagingRules, AnExplicitRegionEndsWhereItSays) {
  const Mapping mapping(3 * page_size());
  const std::span inside = mapping.subspan(100, page_size());
  const auto mr =
      own(ibv_reg_mr_iova(remote.pd(), inside.data(), inside.size(), 0x5000'0064, kOnDemand), "MR");
  EXPECT_TRUE(write_lands(connected(), at(0x5000'0064, inside.size(), *mr), inside));
  EXPECT_TRUE(is_denied(connected(), IBV_WR_RDMA_WRITE, at(0x5000'0065, inside.size(), *mr)));
  EXPECT_TRUE(is_denied(connected(), IBV_WR_RDMA_WRITE, at(0x5000'0063, 1, *mr)));
}

TEST_F(HnsxPagingRules, ImpossibleRangesAreRefused) {
  const auto error_of = [&](uint64_t address, size_t length) {
    return creation_error(
        ibv_reg_mr(remote.pd(), std::bit_cast<void*>(address), length, kOnDemand));
  };
  EXPECT_EQ(error_of(4096, SIZE_MAX), EINVAL);
  EXPECT_EQ(error_of(0xffff'8880'0000'0000, 4096), EFAULT);
}

TEST_F(HnsxPagingRules, ARegionCanBecomePagedAndPinnedAgain) {
  const Mapping first(page_size()), second(page_size());
  const Connection connection = connected();
  const auto mr = own(ibv_reg_mr(remote.pd(), first.data(), first.size(), kFullAccess), "MR");
  constexpr int kBoth = IBV_REREG_MR_CHANGE_TRANSLATION | IBV_REREG_MR_CHANGE_ACCESS;
  ASSERT_EQ(ibv_rereg_mr(mr.get(), kBoth, nullptr, second.data(), second.size(), kOnDemand), 0);
  EXPECT_EQ(resident_pages(second), 0);
  EXPECT_TRUE(write_lands(connection, named(second, *mr)));
  ASSERT_EQ(ibv_rereg_mr(mr.get(), kBoth, nullptr, first.data(), first.size(), kFullAccess), 0);
  EXPECT_TRUE(write_lands(connection, named(first, *mr)));
}

}  // namespace
}  // namespace verbs
