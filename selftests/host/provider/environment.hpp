// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Sets environment variables for the length of a test.
#pragma once

#include <cstdlib>
#include <vector>

namespace hnsx::test {

class Environment {
 public:
  ~Environment() {
    for (const char* name : names_) unsetenv(name);
  }

  void set(const char* name, const char* value) { setenv(names_.emplace_back(name), value, 1); }

 private:
  std::vector<const char*> names_;
};

}  // namespace hnsx::test
