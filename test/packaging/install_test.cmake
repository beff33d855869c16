# Installs, moves the installed tree, and uses it through find_package and through pkg-config.
include("${CMAKE_CURRENT_LIST_DIR}/common.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/examples.cmake")

set(prefix "${WORK_DIR}/moved")
set(example "${SOURCE_DIR}/examples/quickstart")
file(REMOVE_RECURSE "${WORK_DIR}")
install_to("${WORK_DIR}/installed")
file(RENAME "${WORK_DIR}/installed" "${prefix}")

run("${prefix}/bin/warmstone" --help)
run("${prefix}/bin/warmstone_bench" --help)

build_project("${example}" "${WORK_DIR}/find_package" "-DCMAKE_PREFIX_PATH=${prefix}")
check_quickstart("${WORK_DIR}/find_package/quickstart")

foreach(app IN ITEMS pet_store event_archive)
  build_project("${SOURCE_DIR}/examples/${app}" "${WORK_DIR}/${app}" "-DCMAKE_PREFIX_PATH=${prefix}")
  cmake_language(CALL check_${app} "${WORK_DIR}/${app}/${app}")
endforeach()

build_project("${SOURCE_DIR}/examples/c_quickstart" "${WORK_DIR}/c" "-DCMAKE_PREFIX_PATH=${prefix}"
              "-DCMAKE_C_FLAGS=-std=c99 -pedantic -Wall -Wextra -Werror")
check_quickstart("${WORK_DIR}/c/c_quickstart")

build_with_pkg_config("${prefix}" "${WORK_DIR}/pkg_config" -std=c++20 "${example}/quickstart.cc")
check_quickstart("${WORK_DIR}/pkg_config")

# Each header stands alone.
file(GLOB headers "${prefix}/include/warmstone/*.h")
run("${COMPILER}" -std=c++20 -fsyntax-only "-I${prefix}/include" "-I${ROCKSDB_INCLUDE_DIR}"
    -x c++ ${headers})

file(REMOVE_RECURSE "${WORK_DIR}")
