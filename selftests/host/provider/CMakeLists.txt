# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

add_executable(provider_test
  abi_test.cpp create_test.cpp dca_automatic_test.cpp dca_settings_test.cpp dca_test.cpp
  doorbell_test.cpp extended_ring_test.cpp fake_dca.cpp fake_kernel.cpp fixture.cpp flush_test.cpp
  poll_test.cpp post_test.cpp release_test.cpp)
target_link_libraries(provider_test PRIVATE hnsx_host_test hnsx_provider_sources)
target_link_options(provider_test PRIVATE LINKER:--wrap=ioctl)
gtest_discover_tests(provider_test)

add_dependencies(provider_test hnsx_provider)
add_test(NAME Release.IsCheckedWhenTheProviderIsLoaded
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/load-under-another-release
    $<TARGET_FILE:hnsx_provider> $<TARGET_PROPERTY:PkgConfig::verbs,INTERFACE_LINK_LIBRARIES>)
