# <warmstone/c.h> is strict C99 and C++, and its functions are those that the shared library exports.
include("${CMAKE_CURRENT_LIST_DIR}/../packaging/common.cmake")

set(strict -pedantic-errors -Wall -Wextra -Werror -fsyntax-only)
run("${COMPILER}" -x c -std=c99 ${strict} -Wstrict-prototypes "${HEADER}")
run("${COMPILER}" -x c++ -std=c++11 ${strict} "${HEADER}")

run("${COMPILER}" -x c -E -P "${HEADER}")
string(REGEX MATCHALL "warmstone_[a-z0-9_]+\\(" declared "${output}")
list(TRANSFORM declared REPLACE "\\(" "")
list(SORT declared)

run("${NM}" --dynamic --defined-only "${LIBRARY}")
string(REGEX MATCHALL " warmstone_[a-z0-9_]+" exported "${output}")
list(TRANSFORM exported STRIP)
list(SORT exported)
if(NOT "warmstone_open" IN_LIST declared OR NOT declared STREQUAL exported)
  message(FATAL_ERROR "The header declares\n${declared}\nbut the library exports\n${exported}")
endif()

file(GLOB tests "${CMAKE_CURRENT_LIST_DIR}/*.cc" "${CMAKE_CURRENT_LIST_DIR}/*.h")
run("${CMAKE_COMMAND}" -E cat ${tests})
foreach(name IN LISTS declared)
  if(NOT output MATCHES "${name}[^a-z_]")
    message(FATAL_ERROR "No test uses ${name}")
  endif()
endforeach()
