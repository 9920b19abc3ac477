// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "targets.hpp"

#include <cstdlib>
#include <map>

#include "sim/kernel.hpp"

namespace hnsx::fuzz {

void run_target(std::string_view name, std::span<const u8> bytes) {
  static const std::map<std::string_view, void (*)(Input&)> kTargets{
      {"packets", fuzz_packets},
      {"wqes", fuzz_wqes},
      {"integrity", fuzz_integrity},
      {"mads", fuzz_mads},
  };
  Input input(bytes);
  kTargets.at(name)(input);
  sim::require(sim::live_allocations() == 0, "all memory is given back");
}

}  // namespace hnsx::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  static const char* const kName = std::getenv("FUZZ_TARGET");
  hnsx::sim::require(kName != nullptr, "FUZZ_TARGET names a target");
  hnsx::fuzz::run_target(kName, {bytes, size});
  return 0;
}
