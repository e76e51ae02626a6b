find_package(CAF REQUIRED COMPONENTS core io)
find_package(muparser REQUIRED)
find_package(pugixml REQUIRED)

grp_add_library(script
  files/job_files.cpp
  files/matrix_text.cpp
  files/text_file.cpp
  messaging/job.cpp
  messaging/worker.cpp
  reading/document.cpp
  reading/script.cpp
  running/built_in.cpp
  running/catalogue.cpp
  running/collectives.cpp
  running/crash_notice.cpp
  running/expression.cpp
  running/matcher.cpp
  running/steps.cpp
  running/strategy_step.cpp
  running/text_pattern.cpp
  running/value.cpp
  running/workspace.cpp)
target_link_libraries(grp_script PUBLIC grp::groups
                                 PRIVATE fmt::fmt muparser::muparser pugixml::pugixml ${CMAKE_DL_LIBS})

# A plug-in needs this header and nothing else.
install(DIRECTORY include/ TYPE INCLUDE COMPONENT libraries)

# grp_add_plugin(NAME FOLDER SOURCES...) makes FOLDER/NAME.so.
function(grp_add_plugin name folder)
  add_library(${name} MODULE ${ARGN})
  grp_configure(${name})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/include)
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${folder})
endfunction()
