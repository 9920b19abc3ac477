# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Part of the provider's project. It is not linked with the provider, whose loading it checks.

pkg_check_modules(rdmacm IMPORTED_TARGET librdmacm)
if(NOT rdmacm_FOUND)
  message(FATAL_ERROR "The headers of librdmacm are missing. Run: apt install librdmacm-dev")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(hnsx-doctor ${sources})
target_include_directories(hnsx-doctor PRIVATE ../include ../provider/include)
target_compile_options(hnsx-doctor PRIVATE -Wall -Wextra -Werror -Wno-missing-field-initializers)
target_link_libraries(hnsx-doctor PRIVATE PkgConfig::verbs PkgConfig::rdmacm ${CMAKE_DL_LIBS})

install(TARGETS hnsx-doctor RUNTIME)
install(FILES hnsx-doctor.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
