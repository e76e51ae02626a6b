grp_add_program(grpcast key_file.cpp main.cpp progress_line.cpp receive.cpp send.cpp)
target_link_libraries(grpcast PRIVATE grp::multicast fmt::fmt)
# Parsing arguments gains nothing from optimisation, and CLI11 is slow to optimise.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
