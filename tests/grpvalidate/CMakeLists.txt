find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
grp_add_test(grpvalidate_tests ${sources})
target_link_libraries(grpvalidate_tests PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(grpvalidate_tests grpvalidate)

foreach(case installed deb fetched manual)
  add_test(NAME packages.${case} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packages_test.sh ${case} ${PROJECT_SOURCE_DIR}
                                         ${PROJECT_BINARY_DIR})
  set_tests_properties(packages.${case} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77 RESOURCE_LOCK install)
endforeach()
