find_package(CLI11 REQUIRED)

grp_add_program(grpcast key_file.cpp main.cpp progress_line.cpp receive.cpp send.cpp)
target_link_libraries(grpcast PRIVATE grp::multicast CLI11::CLI11 fmt::fmt)
target_compile_definitions(grpcast PRIVATE GRP_VERSION="${PROJECT_VERSION}")
# Parsing arguments gains nothing from optimisation, and CLI11 is slow to optimise.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
