// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What happens when libibverbs loads the provider.
#include "abi/release.hpp"
#include "ops.hpp"

namespace hnsx::provider {
namespace {

// Under another release we stay unregistered, and other providers' devices work as before.
[[gnu::constructor]] void register_provider() noexcept {
  if (check_release(loaded_library_path(), HNSX_VERBS_RELEASE))
    libibverbs::register_driver(&kDriverOps);
}

}  // namespace
}  // namespace hnsx::provider
