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
grp_add_test_program(test_node groups_test_worker)

grp_add_test(groups_test fixture.cpp membership_test.cpp policy_test.cpp)
target_link_libraries(groups_test PRIVATE groups_test_worker)
target_compile_definitions(groups_test PRIVATE GRP_TEST_NODE="$<TARGET_FILE:test_node>"
                                               GRP_COUNT_LINES="$<TARGET_FILE:count_lines>")
add_dependencies(groups_test count_lines test_node)
