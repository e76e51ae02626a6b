find_package(OpenSSL REQUIRED)

# The programs that the tests start.
function(grp_add_test_program name)
  add_executable(${name} programs/${name}.cpp)
  grp_configure(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

add_library(groups_test_worker STATIC worker.cpp)
grp_configure(groups_test_worker)
target_compile_options(groups_test_worker PRIVATE -O0)
target_link_libraries(groups_test_worker PUBLIC grp::groups)

grp_add_test_program(count_lines grp::groups)
grp_add_test_program(guide grp::groups)
grp_add_test_program(test_node groups_test_worker)

include(snippets.cmake)
grp_extract_snippets(${PROJECT_SOURCE_DIR}/docs/groups.md ${CMAKE_CURRENT_SOURCE_DIR}/programs/guide.cpp
                     ${CMAKE_CURRENT_BINARY_DIR}/snippets)
target_include_directories(guide PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

grp_add_test(groups_test churn_test.cpp fixture.cpp membership_test.cpp node_test.cpp policy_test.cpp
                         transport_test.cpp)
target_link_libraries(groups_test PRIVATE groups_test_worker OpenSSL::SSL)
target_compile_definitions(groups_test PRIVATE GRP_TEST_NODE="$<TARGET_FILE:test_node>")
add_dependencies(groups_test test_node)

foreach(case guide examples count_lines grpbench installed)
  add_test(NAME groups_programs.${case} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/programs_test.sh ${case}
                                                ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  set_tests_properties(groups_programs.${case} PROPERTIES TIMEOUT 300)
endforeach()

# Built with the tests, so that it keeps compiling.
add_subdirectory(${PROJECT_SOURCE_DIR}/bench/groups bench)
