# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
add_executable(stage-fault stage_fault.cpp)
target_link_libraries(stage-fault PRIVATE hnsx_verbs_support)
