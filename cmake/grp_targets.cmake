# The three kinds of target in this project, each with the same warnings and include rules.

# Private headers are included by their path from the project's root.
function(grp_configure target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic
                         $<$<BOOL:${GRP_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# grp_add_library(NAME SOURCES...) makes grp::NAME. Its public headers are in include/grp/NAME/.
function(grp_add_library name)
  add_library(grp_${name} STATIC ${ARGN})
  add_library(grp::${name} ALIAS grp_${name})
  set_target_properties(grp_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(grp_${name} PUBLIC cxx_std_20)
  target_include_directories(grp_${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  grp_configure(grp_${name})
endfunction()

# grp_add_program(NAME SOURCES...) makes bin/NAME. The target `grp_programs` builds them all.
add_custom_target(grp_programs)
function(grp_add_program name)
  add_executable(${name} ${ARGN})
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  grp_configure(${name})
  add_dependencies(grp_programs ${name})
endfunction()

# grp_add_test(NAME SOURCES...) makes a GoogleTest program. Test code is left unoptimised, which
# halves its build time. GRP_BIN_DIR and GRP_SOURCE_DIR locate the programs and the examples.
function(grp_add_test name)
  add_executable(${name} ${ARGN})
  grp_configure(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE GRP_BIN_DIR="${PROJECT_BINARY_DIR}/bin"
                                             GRP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endfunction()

# Adds every folder below `parent` that has a CMakeLists.txt.
function(grp_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
