cmake_minimum_required(VERSION 3.25)
project(grpvalidate VERSION 0.1.0 LANGUAGES CXX)

option(GRP_EXPRESS_ONLY "Build only grp::express, which needs no CAF" OFF)
option(GRP_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GRP_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)
option(GRP_FUZZ "Build the fuzzers with libFuzzer, which needs Clang" OFF)
set(GRP_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(grp_targets)

if(GRP_SANITIZE)
  # CAF's mailboxes cast their sentinel to a message, which the vptr check reports.
  add_compile_options(-fsanitize=${GRP_SANITIZE} -fno-sanitize=vptr -fno-sanitize-recover=all -fno-omit-frame-pointer
                      $<$<BOOL:${GRP_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=${GRP_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# A project that has fetched this one builds only the targets that it links.
if(NOT PROJECT_IS_TOP_LEVEL)
  set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL TRUE)
endif()

add_subdirectory(express)
if(GRP_EXPRESS_ONLY)
  return()
endif()
add_subdirectory(multicast)
add_subdirectory(groups)
add_subdirectory(groups/script)
add_subdirectory(actors)
grp_add_subdirectories(apps)

if(PROJECT_IS_TOP_LEVEL)
  include(grp_install)
  include(grp_package)
endif()

if(GRP_BUILD_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  grp_add_subdirectories(tests)
endif()
