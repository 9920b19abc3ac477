# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Tests that need no kernel: one directory for each part of the product.

# add_test_base(NAME SANITIZERS): what a test program links for its flags and for GoogleTest.
function(add_test_base name sanitizers)
  set(flags -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  add_library(${name} INTERFACE)
  target_compile_features(${name} INTERFACE cxx_std_20)
  target_compile_definitions(${name} INTERFACE HNSX_CHECK_LOCKS)
  target_compile_options(${name} INTERFACE ${flags} -fno-omit-frame-pointer -g1)
  target_include_directories(${name} INTERFACE
    include ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/kmod)
  target_link_libraries(${name} INTERFACE GTest::gmock GTest::gtest_main)
  target_link_options(${name} INTERFACE ${flags})
  target_precompile_headers(${name} INTERFACE <gmock/gmock.h> <span> <random>)
endfunction()

add_test_base(hnsx_host_test address,undefined)
add_test_base(hnsx_thread_test thread)
target_compile_options(hnsx_thread_test INTERFACE -Wno-tsan)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
