find_package(absl REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
grp_add_library(express ${sources})
target_link_libraries(grp_express PRIVATE absl::flat_hash_map absl::flat_hash_set absl::inlined_vector
                                          FastFloat::fast_float fmt::fmt nlohmann_json::nlohmann_json TBB::tbb)
# Rules compare reals exactly, so no operation may be fused or reordered.
target_compile_options(grp_express PRIVATE -ffp-contract=off -fno-math-errno)
# A value travels in two registers. Copying it as one vector would wait for both halves to be stored.
target_compile_options(grp_express PRIVATE -fno-tree-slp-vectorize)

# The catalogue is compiled in, so that the program needs no file beside it.
set(catalogue ${PROJECT_SOURCE_DIR}/configs/catalogue.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${catalogue})
file(READ ${catalogue} catalogue_text)
file(CONFIGURE OUTPUT catalogue.inc CONTENT "R\"toml(@catalogue_text@)toml\"" @ONLY)
target_include_directories(grp_express PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
