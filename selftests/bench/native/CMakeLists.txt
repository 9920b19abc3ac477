# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Benchmarks for the host itself: the tests' stand-ins for the kernel, optimised and not sanitized.

set(host ${PROJECT_SOURCE_DIR}/selftests/host)
file(GLOB_RECURSE engine CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kmod/engine/*.cpp)
file(GLOB harness CONFIGURE_DEPENDS ${host}/engine/sim/*.cpp ${host}/engine/rig/*.cpp)
add_compile_options(-O2)
link_libraries(benchmark benchmark_main)

add_executable(provider-bench provider.cpp
  ${host}/provider/fake_dca.cpp ${host}/provider/fake_kernel.cpp ${host}/provider/fixture.cpp)
target_include_directories(provider-bench PRIVATE ${host}/provider)
target_link_libraries(provider-bench PRIVATE hnsx_provider_sources GTest::gmock)
target_link_options(provider-bench PRIVATE LINKER:--wrap=ioctl)

add_library(simulated-engine STATIC ${engine} ${harness})
target_include_directories(simulated-engine PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/kmod ${host}/engine ${host}/include)
target_link_libraries(simulated-engine PUBLIC z)

foreach(name IN ITEMS links transport)
  add_executable(${name}-bench ${name}.cpp)
  target_link_libraries(${name}-bench PRIVATE simulated-engine)
endforeach()
