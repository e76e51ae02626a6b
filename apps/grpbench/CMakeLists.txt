find_package(nlohmann_json REQUIRED)

grp_add_program(grpbench farm.cpp main.cpp profile.cpp report.cpp)
target_link_libraries(grpbench PRIVATE grp::groups fmt::fmt nlohmann_json::nlohmann_json)
# Neither file is timed, and CLI11 and the JSON library are slow to optimise.
set_source_files_properties(main.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_compile_definitions(grpbench PRIVATE GRP_VERSION="${PROJECT_VERSION}")
