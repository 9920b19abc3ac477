# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Needs RDMA devices, so CTest does not run it: selftests/system does, in a guest.
find_package(Threads REQUIRED)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
file(GLOB test_sources CONFIGURE_DEPENDS *_test.cpp)

add_executable(hnsx-verbs-test main.cpp ${support_sources} ${test_sources})
target_include_directories(hnsx-verbs-test PRIVATE .)
target_link_libraries(hnsx-verbs-test PRIVATE GTest::gtest ibverbs Threads::Threads)
target_precompile_headers(hnsx-verbs-test PRIVATE <gtest/gtest.h> <chrono> <random> <span>)
# Megabytes are filled and compared here, often on an emulated CPU.
set_source_files_properties(support/memory.cpp support/random.cpp PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
