add_executable(fan_out fan_out.cpp)
grp_configure(fan_out)
set_target_properties(fan_out PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(fan_out PRIVATE grp::groups fmt::fmt)
