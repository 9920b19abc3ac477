# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# For the system tests and the benchmarks, which run it in a guest.
find_package(Threads REQUIRED)

add_executable(cm-storm cm_storm.cpp)
target_link_libraries(cm-storm PRIVATE ibverbs rdmacm Threads::Threads)
