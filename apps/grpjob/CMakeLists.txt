find_package(CLI11 REQUIRED)

grp_add_program(grpjob commands.cpp main.cpp signal_watch.cpp)
target_link_libraries(grpjob PRIVATE grp::script CLI11::CLI11 fmt::fmt)
target_compile_definitions(grpjob PRIVATE GRP_VERSION="${PROJECT_VERSION}")
# Parsing arguments gains nothing from optimisation, and CLI11 is slow to optimise.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

grp_add_plugin(heat ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/plugins ${PROJECT_SOURCE_DIR}/examples/jobs/plugin/heat.cpp)
add_dependencies(grpjob heat)
