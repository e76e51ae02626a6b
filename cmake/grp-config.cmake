# What find_package(grp) reads in an installed copy. It gives grp::express, grp::groups and grp::multicast.

include(CMakeFindDependencyMacro)

list(PREPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
find_package(CAF QUIET COMPONENTS core io)  # Only grp::groups needs it.
list(POP_FRONT CMAKE_MODULE_PATH)
find_dependency(OpenSSL 3)
find_dependency(Threads)
find_dependency(absl)
find_dependency(fmt)
find_dependency(TBB)

include(${CMAKE_CURRENT_LIST_DIR}/grp-targets.cmake)
