# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

# Needs the debug kernel, so CTest does not run it: unwinding.sh does, in a guest.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(hnsx-unwinding-test ../../programs/verbs/main.cpp ${sources})
target_link_libraries(hnsx-unwinding-test PRIVATE hnsx_verbs_support)
