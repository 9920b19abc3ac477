# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The targets of selftests/long/fuzz, without libFuzzer.
set(fuzz ${PROJECT_SOURCE_DIR}/selftests/long/fuzz)
file(GLOB targets CONFIGURE_DEPENDS ${fuzz}/*.cpp)
add_executable(replay_test replay_test.cpp ${targets} ${PROJECT_SOURCE_DIR}/kmod/driver/mad/window.cpp)
target_compile_definitions(replay_test PRIVATE KEPT_INPUTS="${fuzz}/inputs")
target_include_directories(replay_test PRIVATE ${fuzz})
target_link_libraries(replay_test PRIVATE hnsx_host_engine)
gtest_discover_tests(replay_test NO_PRETTY_VALUES)
