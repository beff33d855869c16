warmstone_add_test(NAME c_api_test
  LIBRARIES warmstone_c
  SOURCES bad_input_test.cc lifetime_test.cc rows_test.cc store_test.cc transaction_test.cc
          ../db/host/allocation_faults.cc
)

if(NOT TARGET warmstone_archive)
  add_test(NAME c_header_test COMMAND "${CMAKE_COMMAND}"
    "-DHEADER=${PROJECT_SOURCE_DIR}/include/warmstone/c.h"
    "-DLIBRARY=$<TARGET_FILE:warmstone>"
    "-DCOMPILER=${CMAKE_CXX_COMPILER}"
    "-DNM=${CMAKE_NM}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/header_test.cmake")
  set_tests_properties(c_header_test PROPERTIES LABELS c)
endif()
