# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
add_executable(hnsx-user-client ../../programs/verbs/main.cpp scattered_pages.cpp user_client.cpp)
target_link_libraries(hnsx-user-client PRIVATE hnsx_verbs_support)
