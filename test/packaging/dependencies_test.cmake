# Configuring without the dependencies gives one line that installs them all.
include("${CMAKE_CURRENT_LIST_DIR}/common.cmake")

file(REMOVE_RECURSE "${WORK_DIR}")
set(hidden "")
foreach(kind IN ITEMS INCLUDE LIBRARY PACKAGE)
  list(APPEND hidden -DCMAKE_FIND_ROOT_PATH_MODE_${kind}=ONLY)
endforeach()
execute_process(COMMAND "${CMAKE_COMMAND}" -S "${SOURCE_DIR}" -B "${WORK_DIR}" -G "${GENERATOR}"
                        "-DCMAKE_CXX_COMPILER=${COMPILER}"
                        "-DCMAKE_FIND_ROOT_PATH=${WORK_DIR}/empty" ${hidden}
                RESULT_VARIABLE result OUTPUT_QUIET ERROR_VARIABLE errors)

string(CONCAT line "apt-get install librocksdb-dev libzstd-dev libssl-dev libxxhash-dev "
                   "libcxxopts-dev libfmt-dev nlohmann-json3-dev catch2\n")
string(REGEX MATCHALL "CMake (Error|Warning)" reports "${errors}")
if(result EQUAL 0 OR NOT errors MATCHES "${line}" OR NOT reports STREQUAL "CMake Error")
  message(FATAL_ERROR "Configuring ended with ${result}, and printed:\n${errors}")
endif()
file(REMOVE_RECURSE "${WORK_DIR}")
