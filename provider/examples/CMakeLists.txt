# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Built, so that they stay right, but installed as source.

foreach(name IN ITEMS dca versioned_pointer wide_counter)
  add_executable(${name} ${name}.c)
  target_compile_options(${name} PRIVATE -Wall -Wextra -Werror)
  target_link_libraries(${name} PRIVATE hnsx_provider PkgConfig::verbs)
endforeach()
