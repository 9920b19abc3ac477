# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The userspace tests. The provider that is shipped is built on its own, from provider/.
cmake_minimum_required(VERSION 3.22)
project(hnsx_tests LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Werror)

enable_testing()
find_package(GTest REQUIRED)
include(GoogleTest)

# Only what the tests link is built a second time.
add_subdirectory(provider EXCLUDE_FROM_ALL)
add_subdirectory(selftests/host)
add_subdirectory(selftests/programs/verbs)
add_subdirectory(selftests/programs/storm)
add_subdirectory(selftests/programs/faults)
add_subdirectory(selftests/programs/load)
add_subdirectory(selftests/programs/rdma-core)
add_subdirectory(selftests/bench)
add_subdirectory(selftests/long/upstream)
add_subdirectory(selftests/long/debug)
add_subdirectory(selftests/long/soak)
