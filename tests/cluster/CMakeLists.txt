find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)

grp_add_test(cluster_tests cluster_file_test.cpp node_test.cpp ../grpvalidate/command.cpp ../multicast/process.cpp
                           ../multicast/support.cpp)
target_link_libraries(cluster_tests PRIVATE grp::groups nlohmann_json::nlohmann_json OpenSSL::SSL)
add_dependencies(cluster_tests grpbench grpvalidate)

foreach(case faults sites takeover firewall transports many ssh slurm)
  add_test(NAME cluster_hosts.${case} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/scenarios.py ${case}
                                              --program $<TARGET_FILE:grpvalidate>)
  set_tests_properties(cluster_hosts.${case} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77 PROCESSORS 2)
endforeach()
