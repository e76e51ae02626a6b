find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

grp_add_program(grpvalidate check.cpp explain.cpp fetch.cpp heap.cpp inputs.cpp main.cpp output.cpp progress.cpp
                schemas.cpp stats.cpp)
# Each shared library slows the look-up of all symbols at start-up, so the smallest are linked in.
foreach(part hash city low_level_hash raw_hash_set throw_delegate raw_logging_internal)
  find_library(GRP_ABSL_${part} libabsl_${part}.a REQUIRED)
  target_link_libraries(grpvalidate PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${GRP_ABSL_${part}}>)
endforeach()
target_link_libraries(grpvalidate PRIVATE grp::actors CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(grpvalidate PRIVATE GRP_VERSION="${PROJECT_VERSION}")
# Parsing options takes no time, but optimising their parser does.
set_source_files_properties(main.cpp stats.cpp PROPERTIES COMPILE_OPTIONS -O1)
