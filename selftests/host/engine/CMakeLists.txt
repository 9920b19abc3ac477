# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

find_package(ZLIB REQUIRED)

# The engine on a simulated kernel and network, with a driver for it: for tests and for fuzzers.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kmod/engine/*.cpp)
file(GLOB harness_sources CONFIGURE_DEPENDS sim/*.cpp rig/*.cpp)
add_library(hnsx_host_engine STATIC ${engine_sources} ${harness_sources})
target_include_directories(hnsx_host_engine PUBLIC .)
target_link_libraries(hnsx_host_engine PUBLIC hnsx_host_test PRIVATE ZLIB::ZLIB)

file(GLOB tests CONFIGURE_DEPENDS *.cpp)
add_executable(engine_test ${tests})
target_include_directories(engine_test PRIVATE ${PROJECT_SOURCE_DIR}/kunit)
target_compile_definitions(engine_test PRIVATE HNSX_DOCS="${PROJECT_SOURCE_DIR}/docs")
target_link_libraries(engine_test PRIVATE hnsx_host_engine)
gtest_discover_tests(engine_test)
