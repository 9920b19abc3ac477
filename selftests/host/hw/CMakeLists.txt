# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

add_executable(hw_test field_test.cpp)
target_link_libraries(hw_test PRIVATE hnsx_host_test)
gtest_discover_tests(hw_test)

# Constants are checked by the optimiser, so -fsyntax-only would not do. The diagnostics are GCC's.
set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -O2 -Wall -Wextra -Werror
  -I${PROJECT_SOURCE_DIR}/include -S -o - ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp)
add_test(NAME Misuse.RightUseCompiles COMMAND ${compile})

function(must_not_compile misuse diagnostic)
  add_test(NAME Misuse.${misuse}
    COMMAND ${CMAKE_COMMAND} "-DCOMPILE=${compile};-D${misuse}" "-DDIAGNOSTIC=${diagnostic}"
      -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_compile_error.cmake)
endfunction()

set(two_contexts "conflicting types for parameter '[A-Za-z]+' .'hnsx::hw::Cqc' and 'hnsx::hw::Qpc'")
must_not_compile(WRITE_TO_ANOTHER_CONTEXT "${two_contexts}")
must_not_compile(CHANGE_OF_ANOTHER_CONTEXT "${two_contexts}")
must_not_compile(ENABLE_IN_ANOTHER_CONTEXT "${two_contexts}")

must_not_compile(ENABLE_A_WIDE_FIELD "conflicting values for non-type parameter 'N' .'12' and '8'")

set(too_large "attribute error: the constant does not fit the field")
must_not_compile(LITERAL_TOO_LARGE "${too_large}")
must_not_compile(CONSTEXPR_TOO_LARGE "${too_large}")
must_not_compile(CHANGE_TOO_LARGE "${too_large}")

set(wrong_type "satisfaction of 'ValueOf<V, T>' .with")
must_not_compile(NUMBER_FOR_AN_ENUMERATION "${wrong_type} V = int. T = hnsx::hw::CqState")
must_not_compile(ANOTHER_ENUMERATION "${wrong_type} V = hnsx::hw::QpState. T = hnsx::hw::CqState")
must_not_compile(NUMBER_FOR_A_FLAG "${wrong_type} V = int. T = bool")

must_not_compile(FIELD_OUTSIDE_ITS_STRUCTURE "assertion failed: the field lies outside its structure")
