# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
add_executable(link-load link_load.cpp)
target_link_libraries(link-load PRIVATE hnsx_verbs_support)
