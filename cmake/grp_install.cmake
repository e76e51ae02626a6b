# `cmake --install` has two components: `libraries`, for find_package(grp), and `programs`.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/grp)

foreach(name express multicast groups)
  install(TARGETS grp_${name} EXPORT grp-targets ARCHIVE COMPONENT libraries)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${name}/include/ TYPE INCLUDE COMPONENT libraries)
endforeach()
install(EXPORT grp-targets NAMESPACE grp:: DESTINATION ${package_folder} COMPONENT libraries)

write_basic_package_version_file(grp-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/grp-config.cmake ${CMAKE_CURRENT_LIST_DIR}/FindCAF.cmake
              ${PROJECT_BINARY_DIR}/grp-config-version.cmake
        DESTINATION ${package_folder} COMPONENT libraries)

get_target_property(programs grp_programs MANUALLY_ADDED_DEPENDENCIES)
install(TARGETS ${programs} RUNTIME COMPONENT programs)

file(ARCHIVE_CREATE OUTPUT ${PROJECT_BINARY_DIR}/grpvalidate.1.gz PATHS ${PROJECT_SOURCE_DIR}/docs/grpvalidate.1
     FORMAT raw COMPRESSION GZip)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/grpvalidate.1)
install(FILES ${PROJECT_BINARY_DIR}/grpvalidate.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT programs)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC COMPONENT programs FILES_MATCHING PATTERN *.md)
install(FILES ${PROJECT_SOURCE_DIR}/configs/grpvalidate-node@.service DESTINATION lib/systemd/system COMPONENT programs)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples TYPE DOC COMPONENT programs)
