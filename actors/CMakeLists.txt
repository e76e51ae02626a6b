find_package(TBB REQUIRED)

grp_add_library(actors coordinator.cpp validator.cpp)
target_link_libraries(grp_actors PUBLIC grp::express PRIVATE grp::groups fmt::fmt TBB::tbb)
