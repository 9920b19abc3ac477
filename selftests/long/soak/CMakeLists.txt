# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

# For rounds.sh, which runs it in a guest.
add_executable(hnsx-soak-traffic ../../programs/verbs/main.cpp traffic.cpp)
target_link_libraries(hnsx-soak-traffic PRIVATE hnsx_verbs_support)
