grp_add_plugin(job_probes ${PROJECT_BINARY_DIR}/tests/plugins probes.cpp)
target_compile_options(job_probes PRIVATE -O0)

grp_add_test(job_tests check_test.cpp matcher_test.cpp run_test.cpp ../grpvalidate/command.cpp)
target_link_libraries(job_tests PRIVATE grp::script)
target_compile_definitions(job_tests PRIVATE GRP_PROBES="$<TARGET_FILE_DIR:job_probes>")
add_dependencies(job_tests grpjob job_probes)

add_test(NAME jobs_on_hosts COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/cluster_test.py $<TARGET_FILE:grpjob>
                                    $<TARGET_FILE_DIR:job_probes>)
set_tests_properties(jobs_on_hosts PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)
