# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
cmake_minimum_required(VERSION 3.22)
project(libhnsx VERSION 1.0 LANGUAGES C CXX)

include(GNUInstallDirs)
include(abi/libibverbs.cmake)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# All but the registration. Whatever links this compiles it, so the tests get it with sanitizers.
add_library(hnsx_provider_sources INTERFACE)
file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
list(FILTER sources EXCLUDE REGEX "/load\\.cpp$")
target_sources(hnsx_provider_sources INTERFACE ${sources})
target_include_directories(hnsx_provider_sources INTERFACE . include ../include)
# Members that a designated initialiser leaves out are meant to be zero.
target_compile_options(hnsx_provider_sources INTERFACE
  -Wall -Wextra -Werror -Wno-missing-field-initializers)
target_link_libraries(hnsx_provider_sources INTERFACE PkgConfig::verbs ${CMAKE_DL_LIBS})

# One file under several names: programs link it as libhnsx, and libibverbs loads it as a provider.
add_library(hnsx_provider SHARED load.cpp)
target_include_directories(hnsx_provider INTERFACE include)
target_link_libraries(hnsx_provider PRIVATE hnsx_provider_sources)
target_precompile_headers(hnsx_provider PRIVATE <algorithm> <memory> <mutex> <span> <vector>)
# It names no symbol of libibverbs, but must have that in its scope to look them up.
target_link_options(hnsx_provider PRIVATE
  LINKER:--no-as-needed LINKER:--no-undefined LINKER:--version-script=${PROJECT_SOURCE_DIR}/exports.map)
set_target_properties(hnsx_provider PROPERTIES
  OUTPUT_NAME hnsx
  SOVERSION ${PROJECT_VERSION_MAJOR}
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LINK_DEPENDS ${PROJECT_SOURCE_DIR}/exports.map)

set(library libhnsx.so.${PROJECT_VERSION_MAJOR})
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/libibverbs)
foreach(abi ${verbs_private_abis})
  file(CREATE_LINK ../${library} ${PROJECT_BINARY_DIR}/libibverbs/libhnsx-rdmav${abi}.so SYMBOLIC)
endforeach()
configure_file(libhnsx.pc.in libhnsx.pc @ONLY)

add_subdirectory(examples)
add_subdirectory(../doctor doctor)

install(TARGETS hnsx_provider LIBRARY)
install(DIRECTORY ${PROJECT_BINARY_DIR}/libibverbs TYPE LIB)
install(FILES ${PROJECT_BINARY_DIR}/libhnsx.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY man/ TYPE MAN)
install(DIRECTORY examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)
install(FILES hnsx.driver DESTINATION ${CMAKE_INSTALL_FULL_SYSCONFDIR}/libibverbs.d)
