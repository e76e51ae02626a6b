# This folder also builds alone, against an installed copy of the library.
cmake_minimum_required(VERSION 3.25)
project(matrix_product LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(grp REQUIRED)
endif()

add_executable(matrix_product main.cpp)
target_link_libraries(matrix_product PRIVATE grp::groups)
