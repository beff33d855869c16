# A Debian package of all that Install.cmake installs: `cpack` in the build directory.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME warmstone)
set(CPACK_PACKAGE_VENDOR "The Warmstone developers")
set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "embedded key-value store with a persistent flash cache")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"Warmstone keeps data in RocksDB on slow disks, and what is read often on flash.
This package has the library, its headers for C and C++, and the programs
warmstone and warmstone_bench.")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_INSTALLED_DIRECTORIES "${PROJECT_SOURCE_DIR}/cmake/debian/doc" /usr/share/doc/warmstone)
set(CPACK_STRIP_FILES ON)
# Whatever the umask is.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "librocksdb-dev")  # For <warmstone/rocksdb.h>.
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    "${PROJECT_SOURCE_DIR}/cmake/debian/triggers" "${PROJECT_BINARY_DIR}/debian/shlibs")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# For packages that link the library. CPack would warn of the preloaded one, which has no version.
get_target_property(warmstone_abi_version warmstone SOVERSION)
file(CONFIGURE OUTPUT debian/shlibs
     CONTENT "libwarmstone ${warmstone_abi_version} warmstone (>= ${PROJECT_VERSION})\n")

# CPack would pack the source tree with its build directories. For that there is `git archive`.
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
