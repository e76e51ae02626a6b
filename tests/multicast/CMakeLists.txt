# These move many megabytes, so unlike the tests they are optimised.
add_library(multicast_test_support STATIC
  process.cpp
  simulator/hosts.cpp
  simulator/network.cpp
  simulator/scenario.cpp
  support.cpp)
grp_configure(multicast_test_support)
target_link_libraries(multicast_test_support PUBLIC grp::multicast)

add_executable(multicast_simulator simulator/main.cpp)
grp_configure(multicast_simulator)
set_target_properties(multicast_simulator PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(multicast_simulator PRIVATE multicast_test_support fmt::fmt)

grp_add_test(multicast_tests
  blocks_test.cpp
  grpcast_test.cpp
  lan_test.cpp
  simulator_test.cpp
  transfer_test.cpp
  wire_test.cpp)
add_dependencies(multicast_tests grpcast)
target_link_libraries(multicast_tests PRIVATE multicast_test_support)
