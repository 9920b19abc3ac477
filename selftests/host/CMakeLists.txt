# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Tests that need no kernel: one directory for each part of the product.

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)

add_library(hnsx_host_test INTERFACE)
target_compile_features(hnsx_host_test INTERFACE cxx_std_20)
target_compile_options(hnsx_host_test INTERFACE ${sanitizers} -fno-omit-frame-pointer -g1)
target_include_directories(hnsx_host_test INTERFACE
  include   ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/kmod)
target_link_libraries(hnsx_host_test INTERFACE GTest::gmock GTest::gtest_main)
target_link_options(hnsx_host_test INTERFACE ${sanitizers})
target_precompile_headers(hnsx_host_test INTERFACE <gmock/gmock.h> <span> <random>)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
