// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The settings of a DCA pool, as people type them.
#include "dca/settings.hpp"

#include <gmock/gmock.h>
#include <infiniband/hnsxdv.h>

#include "common/error.hpp"
#include "environment.hpp"

namespace hnsx::test {
namespace {

using provider::dca_settings;
using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;

constexpr u64 kKiB = 1 << 10;
constexpr u64 kMiB = 1 << 20;

class DcaSettings : public testing::Test {
 protected:
  DcaSettings() { environment.set("HNS_DCA", "1"); }

  static provider::DcaSizes sizes(const hnsxdv_context_attr* asked = nullptr) {
    return dca_settings(asked).value().sizes;
  }

  static std::string complaint(const hnsxdv_context_attr* asked = nullptr) {
    testing::internal::CaptureStderr();
    const int error = provider::errno_from([asked] { dca_settings(asked); });
    std::string text = testing::internal::GetCapturedStderr();
    EXPECT_EQ(error, EINVAL);
    return text;
  }

  Environment environment;
};

TEST_F(DcaSettings, TheSwitchTakesTheUsualWords) {
  for (const char* on : {"1", " 1 ", "on", "YES", "True"}) {
    environment.set("HNS_DCA", on);
    EXPECT_TRUE(dca_settings(nullptr).value().by_default) << on;
  }
  for (const char* off : {"0", "Off", "no", "false\n"}) {
    environment.set("HNS_DCA", off);
    EXPECT_FALSE(dca_settings(nullptr)) << off;
  }
  environment.set("HNS_DCA", "2");
  EXPECT_THAT(complaint(), HasSubstr("HNS_DCA='2'"));
}

TEST_F(DcaSettings, ByDefaultThePoolHasNoLimitAndShrinksToOneUnit) {
  EXPECT_THAT(sizes(), FieldsAre(256 * kKiB, 256 * kKiB, testing::Gt(u64{1} << 63)));
}

TEST_F(DcaSettings, ASizeMayHaveAUnitInEitherCase) {
  for (const char* text : {"2097152", "2048k", "2048K", " 2 M ", "2m", "2MB", "2MiB", "2097152b"}) {
    environment.set("HNS_DCA_MAX_SIZE", text);
    EXPECT_EQ(sizes().max, 2 * kMiB) << text;
  }
  environment.set("HNS_DCA_MAX_SIZE", "5g");
  EXPECT_EQ(sizes().max, 5120 * kMiB);
}

TEST_F(DcaSettings, LimitsAreInBytesAndNotInUnits) {
  environment.set("HNS_DCA_UNIT_SIZE", "65535");
  environment.set("HNS_DCA_MIN_SIZE", "1M");
  environment.set("HNS_DCA_MAX_SIZE", "4194305");
  EXPECT_THAT(sizes(), FieldsAre(64 * kKiB, kMiB, 4 * kMiB));
}

TEST_F(DcaSettings, ABadSizeIsNamed) {
  for (const char* name : {"HNS_DCA_UNIT_SIZE", "HNS_DCA_MIN_SIZE", "HNS_DCA_MAX_SIZE"}) {
    for (const char* text : {"lots", "-1", "1.5M", "1T", "K", "1 2", "1KK", "0x100",
                             "99999999999999999999", "17179869184G"}) {
      environment.set(name, text);
      EXPECT_THAT(complaint(), HasSubstr(std::string(name) + "='" + text + "'"));
    }
    environment.set(name, "");
  }
}

TEST_F(DcaSettings, ASizeOutOfRangeIsNamed) {
  environment.set("HNS_DCA_MAX_SIZE", "100");
  EXPECT_THAT(complaint(), HasSubstr("HNS_DCA_MAX_SIZE is 100 bytes, but must be at least"));
  environment.set("HNS_DCA_UNIT_SIZE", "0");
  EXPECT_THAT(complaint(), HasSubstr("HNS_DCA_UNIT_SIZE is 0 bytes"));
  environment.set("HNS_DCA_UNIT_SIZE", "2G");
  EXPECT_THAT(complaint(), HasSubstr("at most 1073741824"));
}

TEST_F(DcaSettings, AMinimumAboveTheMaximumIsNamed) {
  environment.set("HNS_DCA_MIN_SIZE", "2M");
  environment.set("HNS_DCA_MAX_SIZE", "1M");
  EXPECT_THAT(complaint(), AllOf(HasSubstr("HNS_DCA_MIN_SIZE"), HasSubstr("HNS_DCA_MAX_SIZE")));

  const hnsxdv_context_attr asked{
      .flags = HNSXDV_CONTEXT_FLAGS_DCA,
      .comp_mask = HNSXDV_CONTEXT_MASK_DCA_MIN_SIZE | HNSXDV_CONTEXT_MASK_DCA_MAX_SIZE,
      .dca_max_size = kMiB,
      .dca_min_size = 2 * kMiB};
  EXPECT_THAT(complaint(&asked), AllOf(HasSubstr("dca_min_size"), HasSubstr("dca_max_size")));
}

TEST_F(DcaSettings, TheProgramWinsOverTheEnvironment) {
  const hnsxdv_context_attr without{};
  EXPECT_FALSE(dca_settings(&without));

  environment.set("HNS_DCA_UNIT_SIZE", "128K");
  environment.set("HNS_DCA_MIN_SIZE", "8M");
  environment.set("HNS_DCA_MAX_SIZE", "nonsense");
  hnsxdv_context_attr asked{.flags = HNSXDV_CONTEXT_FLAGS_DCA,
                            .comp_mask = HNSXDV_CONTEXT_MASK_DCA_MAX_SIZE,
                            .dca_max_size = kMiB,
                            .dca_min_size = 4 * kMiB};
  EXPECT_THAT(sizes(&asked), FieldsAre(128 * kKiB, kMiB, kMiB));

  environment.set("HNS_DCA_MAX_SIZE", "1M");
  asked.comp_mask = HNSXDV_CONTEXT_MASK_DCA_MIN_SIZE;
  EXPECT_THAT(sizes(&asked), FieldsAre(128 * kKiB, 4 * kMiB, 4 * kMiB));
}

}  // namespace
}  // namespace hnsx::test
