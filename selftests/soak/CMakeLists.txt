# For rounds.sh, which runs it in a guest.
add_executable(hnsx-soak-traffic ../verbs/main.cpp traffic.cpp)
target_link_libraries(hnsx-soak-traffic PRIVATE hnsx_verbs_support)
