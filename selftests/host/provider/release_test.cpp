// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "abi/release.hpp"

#include <gtest/gtest.h>

#include "abi/ops_table.hpp"

namespace hnsx::provider {
namespace {

TEST(Release, IsTheThirdNumberOfTheFileName) {
  EXPECT_EQ(release_in("/usr/lib/x86_64-linux-gnu/libibverbs.so.1.14.44.0"), 44U);
  EXPECT_EQ(release_in("libibverbs.so.1.15.63.2"), 63U);
  for (const char* path :
       {"", "/lib/libibverbs.so.1", "/lib/libibverbs.so.1.14", "libibverbs.so.1.14.",
        "/libibverbs.so.1.14.44.0/program", "/lib/libother.so.1.14.44.0"})
    EXPECT_EQ(release_in(path), std::nullopt) << path;
}

TEST(Release, OfTheInstalledLibraryIsTheOneThatWeWereBuiltFor) {
  EXPECT_EQ(release_in(loaded_library_path()), unsigned{HNSX_VERBS_RELEASE});
}

TEST(Release, AMismatchGetsOneLineAndAMatchNone) {
  testing::internal::CaptureStderr();
  EXPECT_TRUE(check_release("/lib/libibverbs.so.1.14.59.1", 59));
  EXPECT_FALSE(check_release("/lib/libibverbs.so.1.15.63.0", 59));
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "hnsx: the provider was built for rdma-core 59, not for /lib/libibverbs.so.1.15.63.0; "
            "rebuild it to use hnsx devices\n");
}

TEST(Release, DecidesTheSizeOfTheOpsTableAndWhereAVerbIs) {
  struct Layout {
    u32 release, size, alloc_pd, free_context, post_send, req_notify_cq;
  };
  for (const Layout& layout : {Layout{39, 76, 5, 39, 55, 69},
                               {58, 76, 5, 39, 55, 69},
                               {59, 79, 6, 41, 57, 72},
                               {62, 81, 6, 42, 58, 74},
                               {64, 83, 7, 44, 60, 76},
                               {65, 93, 7, 46, 64, 84}}) {
    SCOPED_TRACE(layout.release);
    using enum libibverbs::Verb;
    const auto position = [&](auto verb) {
      return libibverbs::position_in(layout.release, static_cast<u32>(verb));
    };
    EXPECT_EQ(position(libibverbs::kOriginalVerbs), layout.size);
    EXPECT_EQ(position(AllocPd), layout.alloc_pd);
    EXPECT_EQ(position(FreeContext), layout.free_context);
    EXPECT_EQ(position(PostSend), layout.post_send);
    EXPECT_EQ(position(ReqNotifyCq), layout.req_notify_cq);
  }
}

}  // namespace
}  // namespace hnsx::provider
