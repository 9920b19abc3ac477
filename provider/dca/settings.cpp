// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "dca/settings.hpp"

#include <infiniband/hnsxdv.h>

#include <cctype>
#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "common/error.hpp"
#include "memory/mapping.hpp"
#include "memory/memlock.hpp"

namespace hnsx::provider {
namespace {

constexpr u64 kDefaultUnit = 256 << 10;
constexpr u64 kLargestUnit = 1 << 30;

// The value in lower case, without the spaces around it. Empty if the variable is not set.
std::string read_variable(const char* name) {
  const char* value = std::getenv(name);
  std::string text = value ? value : "";
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<u8>(letter)));
  constexpr char kSpaces[] = " \t\r\n";
  text.erase(text.find_last_not_of(kSpaces) + 1);
  return text.erase(0, text.find_first_not_of(kSpaces));
}

[[noreturn]] void refuse_variable(const char* name, const char* reason) {
  std::fprintf(stderr, "hnsx: %s='%s' %s\n", name, std::getenv(name), reason);
  fail(EINVAL);
}

bool read_switch(const char* name) {
  const std::string text = read_variable(name);
  for (const char* word : {"1", "on", "yes", "true"})
    if (text == word) return true;
  for (const char* word : {"", "0", "off", "no", "false"})
    if (text == word) return false;
  refuse_variable(name, "is neither 1 nor 0");
}

std::optional<u32> shift_for(std::string_view suffix) {
  if (suffix.empty() || suffix == "b") return 0;
  const size_t power = std::string_view("kmg").find(suffix[0]);
  const std::string_view rest = suffix.substr(1);
  if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib"))
    return std::nullopt;
  return 10 * (power + 1);
}

std::optional<u64> read_size(const char* name) {
  const std::string text = read_variable(name);
  if (text.empty()) return std::nullopt;
  u64 number = 0;
  auto [suffix, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  while (*suffix == ' ') suffix++;
  const std::optional shift = shift_for(suffix);
  if (error == std::errc::invalid_argument || !shift)
    refuse_variable(name, "is not a size: give a whole number of bytes, or of K, M or G");
  if (error != std::errc{} || number > UINT64_MAX >> *shift) refuse_variable(name, "is too large");
  return number << *shift;
}

// One of the three sizes, and the name by which the user gave it.
struct Size {
  Size(const hnsxdv_context_attr& asked, u64 bit, u64 value, const char* field,
       const char* variable)
      : from_program((asked.comp_mask & bit) != 0),
        name(from_program ? field : variable),
        bytes(from_program ? value : read_size(variable)) {}

  void require_within(u64 low, u64 high) const {
    if (!bytes || (*bytes >= low && *bytes <= high)) return;
    std::fprintf(stderr, "hnsx: %s is %" PRIu64 " bytes, but must be at %s %" PRIu64 "\n", name,
                 *bytes, *bytes < low ? "least" : "most", *bytes < low ? low : high);
    fail(EINVAL);
  }

  bool from_program;
  const char* name;
  std::optional<u64> bytes;
};

// The environment gives way to the program. Two values from one source must agree.
void reconcile(const Size& min, Size& max) {
  if (!min.bytes || !max.bytes || *min.bytes <= *max.bytes) return;
  if (min.from_program == max.from_program) {
    std::fprintf(stderr, "hnsx: %s (%" PRIu64 " bytes) is above %s (%" PRIu64 " bytes)\n", min.name,
                 *min.bytes, max.name, *max.bytes);
    fail(EINVAL);
  }
  if (min.from_program) max.bytes = min.bytes;
}

DcaSizes read_sizes(const hnsxdv_context_attr& asked) {
  const Size unit(asked, HNSXDV_CONTEXT_MASK_DCA_UNIT_SIZE, asked.dca_unit_size, "dca_unit_size",
                  "HNS_DCA_UNIT_SIZE");
  const Size min(asked, HNSXDV_CONTEXT_MASK_DCA_MIN_SIZE, asked.dca_min_size, "dca_min_size",
                 "HNS_DCA_MIN_SIZE");
  Size max(asked, HNSXDV_CONTEXT_MASK_DCA_MAX_SIZE, asked.dca_max_size, "dca_max_size",
           "HNS_DCA_MAX_SIZE");
  const u64 page = system_page_size();
  unit.require_within(1, kLargestUnit);
  max.require_within(page, UINT64_MAX);
  reconcile(min, max);

  DcaSizes sizes{.unit = round_up(unit.bytes.value_or(kDefaultUnit), page),
                 .max = max.bytes.value_or(UINT64_MAX) / page * page};
  sizes.min = round_up(std::min(min.bytes.value_or(sizes.unit), sizes.max), page);
  return sizes;
}

}  // namespace

std::optional<DcaSettings> dca_settings(const hnsxdv_context_attr* asked) {
  if (asked && !(asked->flags & HNSXDV_CONTEXT_FLAGS_DCA)) return std::nullopt;
  if (!asked && read_variable("HNS_DCA").empty() && Memlock::is_finite())
    return DcaSettings{.sizes = {.unit = system_page_size(), .max = UINT64_MAX}, .automatic = true};
  const bool by_default = read_switch("HNS_DCA");
  if (!asked && !by_default) return std::nullopt;
  return DcaSettings{.sizes = read_sizes(asked ? *asked : hnsxdv_context_attr{}),
                     .required = asked != nullptr,
                     .by_default = by_default};
}

}  // namespace hnsx::provider
