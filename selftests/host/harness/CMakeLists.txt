# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

file(STRINGS verdicts cases REGEX "^test_[a-z_]+\\(\\)")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS verdicts)
list(TRANSFORM cases REPLACE "^test_([a-z_]+).*" "\\1")
foreach(case IN LISTS cases)
  add_test(NAME Harness.${case} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/verdicts ${case})
endforeach()
