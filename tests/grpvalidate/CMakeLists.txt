find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
grp_add_test(grpvalidate_tests ${sources})
target_link_libraries(grpvalidate_tests PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(grpvalidate_tests grpvalidate)
