# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Programs for the benchmarks, which run in a guest. "make bench" builds them.

foreach(name IN ITEMS dca-posting many-qps memcpy-rate message-cost paging-cost qp-memory)
  string(REPLACE - _ source ${name}.cpp)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE hnsx_verbs_support)
  target_compile_options(${name} PRIVATE -O2)
endforeach()

add_subdirectory(native EXCLUDE_FROM_ALL)
