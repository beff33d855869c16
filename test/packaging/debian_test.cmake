# Builds the Debian package, and uses what it holds without installing it.
include("${CMAKE_CURRENT_LIST_DIR}/common.cmake")
skip_without(dpkg-deb dpkg-shlibdeps file)

execute_process(COMMAND dpkg-query --search "${ROCKSDB_LIBRARY}"
                RESULT_VARIABLE not_packaged OUTPUT_QUIET ERROR_QUIET)
if(not_packaged)
  message(STATUS "Skipped: ${ROCKSDB_LIBRARY} is not from a package of the system")
  return()
endif()

function(expect_output pattern)
  run(${ARGN})
  if(NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "${ARGN} printed nothing like '${pattern}':\n${output}")
  endif()
endfunction()

file(REMOVE_RECURSE "${WORK_DIR}")
run("${CMAKE_CPACK_COMMAND}" --config "${BUILD_DIR}/CPackConfig.cmake" -B "${WORK_DIR}")
file(GLOB package "${WORK_DIR}/warmstone_*.deb")
expect_output("librocksdb[0-9]" dpkg-deb --field "${package}" Depends)
expect_output("ldconfig" dpkg-deb --info "${package}" triggers)

run(dpkg-deb --extract "${package}" "${WORK_DIR}/root")
set(prefix "${WORK_DIR}/root/usr")
file(GLOB folders RELATIVE "${prefix}" "${prefix}/*")
if(NOT folders STREQUAL "bin;include;lib;share")
  message(FATAL_ERROR "The package has these in /usr: ${folders}")
endif()
expect_output("Apache-2.0" "${CMAKE_COMMAND}" -E cat "${prefix}/share/doc/warmstone/copyright")
expect_output(", stripped" file --dereference "${prefix}/${LIBDIR}/libwarmstone.so")

build_with_pkg_config("${prefix}" "${WORK_DIR}/c_quickstart"
                      -x c "${SOURCE_DIR}/examples/c_quickstart/c_quickstart.c")
check_quickstart("${WORK_DIR}/c_quickstart")

if(EXISTS "${BUILD_DIR}/libwarmstone_preload.so")
  expect_output("/root/usr/${LIBDIR}/libwarmstone_preload.so" "${prefix}/bin/warmstone" run
                "--flash_path=${WORK_DIR}/flash" --flash_size=8M -- printenv LD_PRELOAD)
endif()

file(REMOVE_RECURSE "${WORK_DIR}")
