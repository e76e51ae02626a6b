find_package(TBB REQUIRED)

grp_add_library(actors coordinator.cpp foreman.cpp group_rules.cpp validator.cpp)
target_link_libraries(grp_actors PUBLIC grp::express grp::groups PRIVATE fmt::fmt TBB::tbb)
target_compile_definitions(grp_actors PRIVATE GRP_VERSION="${PROJECT_VERSION}")
