# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Needs RDMA devices, so CTest does not run it: selftests/guest does, in a guest.
find_package(Threads REQUIRED)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
file(GLOB test_sources CONFIGURE_DEPENDS *_test.cpp)

add_library(hnsx_verbs_support STATIC ${support_sources})
target_include_directories(hnsx_verbs_support PUBLIC .)
target_link_libraries(hnsx_verbs_support PUBLIC GTest::gtest hnsx_provider ibverbs Threads::Threads)
target_precompile_headers(hnsx_verbs_support PUBLIC <gtest/gtest.h> <chrono> <random> <span>)

# The tests of the kernel's DCA methods send them as the provider does.
set(provider ${PROJECT_SOURCE_DIR}/provider)
add_executable(hnsx-verbs-test
  main.cpp ${test_sources} ${provider}/dca/commands.cpp ${provider}/abi/method.cpp
  ${provider}/abi/uverbs.cpp)
target_include_directories(hnsx-verbs-test PRIVATE ${provider} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(hnsx-verbs-test PRIVATE hnsx_verbs_support gmpxx gmp rdmacm)
set_source_files_properties(${provider}/abi/method.cpp ${provider}/abi/uverbs.cpp PROPERTIES
  COMPILE_OPTIONS -Wno-missing-field-initializers)
# Megabytes are filled and compared here, often on an emulated CPU.
set_source_files_properties(support/memory.cpp support/random.cpp PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
