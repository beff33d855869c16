# Builds the Go example against an installed tree.
include("${CMAKE_CURRENT_LIST_DIR}/common.cmake")
skip_without(go)

set(prefix "${WORK_DIR}/installed")
file(REMOVE_RECURSE "${prefix}")
install_to("${prefix}")

set(ENV{PKG_CONFIG_PATH} "${prefix}/${LIBDIR}/pkgconfig")
set(ENV{CGO_ENABLED} 1)
set(ENV{CGO_LDFLAGS} "-Wl,-rpath,${prefix}/${LIBDIR}")
if(NOT DEFINED ENV{HOME})
  set(ENV{GOCACHE} "${WORK_DIR}/cache")
endif()
# A copy with a line of its own, since Go's cache would miss a change of the header.
file(COPY "${SOURCE_DIR}/examples/go_quickstart/" DESTINATION "${WORK_DIR}/source")
file(SHA256 "${prefix}/include/warmstone/c.h" header_hash)
file(WRITE "${WORK_DIR}/source/header_hash.go" "// ${header_hash}\npackage main\n")
run("${CMAKE_COMMAND}" -E chdir "${WORK_DIR}/source"
    go build -buildvcs=false -o "${WORK_DIR}/go_quickstart")
check_quickstart("${WORK_DIR}/go_quickstart")

file(REMOVE_RECURSE "${WORK_DIR}")
