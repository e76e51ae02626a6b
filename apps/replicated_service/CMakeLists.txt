# This folder also builds alone, against an installed copy of the library.
cmake_minimum_required(VERSION 3.25)
project(replicated_service LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(grp REQUIRED)
endif()

add_executable(replicated_service main.cpp)
target_link_libraries(replicated_service PRIVATE grp::groups)
