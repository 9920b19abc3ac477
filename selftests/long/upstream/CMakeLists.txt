# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
add_executable(hnsx-user-client
  ../../programs/verbs/main.cpp scattered_pages.cpp user_client.cpp user_trace.cpp)
target_link_libraries(hnsx-user-client PRIVATE hnsx_verbs_support)

# rdma-core 44 has libhns only as a provider, without direct verbs.
find_library(libhns hns)
if(libhns)
  target_compile_definitions(hnsx-user-client PRIVATE WITH_HNSDV)
  target_link_libraries(hnsx-user-client PRIVATE ${libhns})
endif()
