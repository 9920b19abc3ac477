# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Races between threads and between CPUs, under ThreadSanitizer.

add_executable(provider_threads_test provider_test.cpp
  ../provider/fake_dca.cpp ../provider/fake_kernel.cpp ../provider/fixture.cpp)
target_include_directories(provider_threads_test PRIVATE ../provider)
target_link_libraries(provider_threads_test PRIVATE hnsx_thread_test hnsx_provider_sources)
target_link_options(provider_threads_test PRIVATE LINKER:--wrap=ioctl)

file(GLOB scheduling CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kmod/engine/scheduling/*.cpp)
add_executable(scheduler_threads_test scheduler_test.cpp cpus.cpp ${scheduling})
target_link_libraries(scheduler_threads_test PRIVATE hnsx_thread_test)

add_executable(sockets_threads_test sockets_test.cpp cpus.cpp
  ${PROJECT_SOURCE_DIR}/kmod/engine/datapath/transmit_sockets.cpp)
target_link_libraries(sockets_threads_test PRIVATE hnsx_thread_test)

foreach(test IN ITEMS provider_threads_test scheduler_threads_test sockets_threads_test)
  # Its runtime needs fixed addresses, which newer kernels' randomisation may have taken.
  set_target_properties(${test} PROPERTIES CROSSCOMPILING_EMULATOR "setarch;--addr-no-randomize")
  gtest_discover_tests(${test} PROPERTIES ENVIRONMENT TSAN_OPTIONS=halt_on_error=1)
endforeach()
