# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
cmake_minimum_required(VERSION 3.25)
project(hnsx_provider LANGUAGES CXX)

include(GNUInstallDirs)
include(libibverbs.cmake)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# All but the registration. Whatever links this compiles it, so the tests get it with sanitizers.
add_library(hnsx_provider_sources INTERFACE)
target_sources(hnsx_provider_sources INTERFACE
  ah.cpp context.cpp cq.cpp mapping.cpp ops.cpp pool.cpp qp.cpp qp_attributes.cpp qp_post.cpp
  qp_shape.cpp query.cpp release.cpp slots.cpp srq.cpp uverbs.cpp)
target_include_directories(hnsx_provider_sources INTERFACE . ../include)
target_compile_definitions(hnsx_provider_sources INTERFACE
  HNSX_VERBS_RELEASE=${verbs_release} HNSX_VERBS_PRIVATE_ABI="${verbs_private_abi}")
# Members that a designated initialiser leaves out are meant to be zero.
target_compile_options(hnsx_provider_sources INTERFACE
  -Wall -Wextra -Werror -Wno-missing-field-initializers)
target_link_libraries(hnsx_provider_sources INTERFACE PkgConfig::verbs ${CMAKE_DL_LIBS})

add_library(hnsx_provider MODULE load.cpp)
target_link_libraries(hnsx_provider PRIVATE hnsx_provider_sources)
target_precompile_headers(hnsx_provider PRIVATE <algorithm> <memory> <mutex> <span> <vector>)
target_link_options(hnsx_provider PRIVATE
  LINKER:--no-undefined LINKER:--version-script=${PROJECT_SOURCE_DIR}/exports.map)
set_target_properties(hnsx_provider PROPERTIES
  OUTPUT_NAME hnsx-rdmav${verbs_private_abi}
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LINK_DEPENDS ${PROJECT_SOURCE_DIR}/exports.map)

install(TARGETS hnsx_provider LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/libibverbs)
install(FILES hnsx.driver DESTINATION ${CMAKE_INSTALL_FULL_SYSCONFDIR}/libibverbs.d)
