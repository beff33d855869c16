# The installed tree refers to itself only by relative paths, so it can be moved.

if(warmstone_rocksdb_type STREQUAL "STATIC_LIBRARY")
  message(FATAL_ERROR "With a static RocksDB target, Warmstone is linked into your program and has "
                      "nothing to install. Turn WARMSTONE_INSTALL off.")
endif()

include(CMakePackageConfigHelpers)

set(programs "")
foreach(program IN ITEMS warmstone_bench warmstone_tool)
  if(TARGET ${program})
    list(APPEND programs ${program})
  endif()
endforeach()

# A RocksDB outside the system's folders is found again beside the installed files, or where it was
# when they were built.
if(NOT DEFINED CMAKE_INSTALL_RPATH)
  set_property(TARGET warmstone PROPERTY INSTALL_RPATH "$ORIGIN")
  set_property(TARGET ${programs} PROPERTY INSTALL_RPATH "$ORIGIN/${warmstone_bin_to_lib}")
  # Named outright: INSTALL_RPATH_USE_LINK_PATH leaves out folders within the source tree.
  cmake_path(GET WARMSTONE_ROCKSDB_LIBRARY PARENT_PATH rocksdb_dir)
  if(rocksdb_dir AND NOT rocksdb_dir IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    set_property(TARGET warmstone ${programs} APPEND PROPERTY INSTALL_RPATH "${rocksdb_dir}")
  endif()
  set_property(TARGET warmstone ${programs} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
endif()

install(TARGETS warmstone EXPORT Warmstone INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS ${programs})
if(TARGET warmstone_preload)
  install(TARGETS warmstone_preload DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()
install(DIRECTORY include/warmstone TYPE INCLUDE)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/warmstone")
if(programs)
  warmstone_install_notices("${CMAKE_INSTALL_DATADIR}/doc/warmstone/notices" Unspecified)
endif()

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Warmstone")
install(EXPORT Warmstone NAMESPACE Warmstone:: FILE WarmstoneTargets.cmake
        DESTINATION "${package_dir}")
# A program compiles with every later release.
write_basic_package_version_file(WarmstoneConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/WarmstoneConfig.cmake "${PROJECT_BINARY_DIR}/WarmstoneConfigVersion.cmake"
        DESTINATION "${package_dir}")

file(RELATIVE_PATH pkgconfig_to_include
     "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/warmstone.pc.in warmstone.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/warmstone.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
