# With GRP_FUZZ these are libFuzzer's programs (see scripts/fuzz); otherwise tests that replay the seeds.

add_library(fuzz_replay OBJECT replay.cpp)
grp_configure(fuzz_replay)

function(grp_add_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp)
  grp_configure(fuzz_${name})
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_compile_definitions(fuzz_${name} PRIVATE GRP_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  if(GRP_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_compile_options(fuzz_${name} PRIVATE -O0)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_replay)
    add_test(NAME fuzz_seeds.${name} COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  endif()
endfunction()

grp_add_fuzzer(schema grp::express)
grp_add_fuzzer(model grp::express)
grp_add_fuzzer(packet grp::multicast)
