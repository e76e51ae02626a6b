# This folder also builds alone, against an installed copy of the library.
cmake_minimum_required(VERSION 3.25)
project(check_file LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(grp REQUIRED)
endif()

add_executable(check_file main.cpp)
target_link_libraries(check_file PRIVATE grp::express)
