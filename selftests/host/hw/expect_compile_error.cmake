# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# usage: cmake -DCOMPILE=COMMAND -DDIAGNOSTIC=REGEX -P expect_compile_error.cmake
# Passes if the command fails and says why. CTest by itself checks only one or the other.

set(ENV{LC_ALL} C)
execute_process(COMMAND ${COMPILE} RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE output)
if(status EQUAL 0)
  message(FATAL_ERROR "It compiled.")
elseif(NOT output MATCHES "${DIAGNOSTIC}")
  message(FATAL_ERROR "It failed, but not with \"${DIAGNOSTIC}\":\n${output}")
endif()
