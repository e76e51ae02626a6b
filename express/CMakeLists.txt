find_package(absl REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(TBB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
grp_add_library(express ${sources})
# libarchive is not linked: support/archive.cpp loads it when it meets an archive.
target_link_libraries(grp_express PRIVATE absl::flat_hash_map absl::flat_hash_set absl::inlined_vector
                                          $<BUILD_INTERFACE:FastFloat::fast_float>
                                          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
                                          fmt::fmt OpenSSL::Crypto TBB::tbb ${CMAKE_DL_LIBS})
# Rules compare reals exactly, so no operation may be fused or reordered.
target_compile_options(grp_express PRIVATE -ffp-contract=off -fno-math-errno)
# A value travels in two registers. Copying it as one vector would wait for both halves to be stored.
target_compile_options(grp_express PRIVATE -fno-tree-slp-vectorize)

# These are compiled in, so that the program needs no file beside it.
foreach(file configs/catalogue.toml configs/errata.toml configs/objects.toml express/report/page.html)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
  file(READ ${PROJECT_SOURCE_DIR}/${file} text)
  cmake_path(GET file FILENAME name)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"embedded(@text@)embedded\"" @ONLY)
endforeach()
target_include_directories(grp_express PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
