# scripts/package makes two Debian packages: grpvalidate, with the programs, and libgrp-dev.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The grpvalidate maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Check STEP and IFC models against their EXPRESS schema")
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL programs libraries)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME grpvalidate)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION
    "grpvalidate checks every rule, on a laptop or a cluster. grpcast sends a file\nto many hosts, grpjob runs scripts on a group, and grpbench measures one.")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SHLIBDEPS ON)
# These are loaded on demand, so dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_DEPENDS "ca-certificates, libarchive13, libcurl4")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SUGGESTS "libfabric1, openssh-client")

set(CPACK_DEBIAN_LIBRARIES_PACKAGE_NAME libgrp-dev)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARIES_DESCRIPTION
    "The static libraries grp::express, grp::groups and grp::multicast, with their\nheaders and CMake package.")
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_DEPENDS
    "libabsl-dev, libarchive13, libcaf-dev, libfmt-dev, libisal-dev, liblz4-dev, libssl-dev, libtbb-dev, libxxhash-dev")

include(CPack)
