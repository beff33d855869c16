# Each script runs examples, and most build them from outside first, as a user's project would.
function(warmstone_add_packaging_test name)
  add_test(NAME ${name}_test COMMAND "${CMAKE_COMMAND}"
    "-DSOURCE_DIR=${PROJECT_SOURCE_DIR}"
    "-DBUILD_DIR=${PROJECT_BINARY_DIR}"
    "-DWORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/${name}"
    "-DCOMPILER=${CMAKE_CXX_COMPILER}"
    "-DGENERATOR=${CMAKE_GENERATOR}"
    "-DPREFIX_PATH=${CMAKE_PREFIX_PATH}"
    "-DLIBDIR=${CMAKE_INSTALL_LIBDIR}"
    "-DROCKSDB_INCLUDE_DIR=${WARMSTONE_ROCKSDB_INCLUDE_DIR}"
    "-DROCKSDB_LIBRARY=${WARMSTONE_ROCKSDB_LIBRARY}"
    "-DQUICKSTART=$<TARGET_FILE:quickstart>"
    "-DPET_STORE=$<TARGET_FILE:pet_store>"
    "-DEVENT_ARCHIVE=$<TARGET_FILE:event_archive>"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.cmake")
  set_tests_properties(${name}_test PROPERTIES TIMEOUT 900 LABELS ${name}
                       SKIP_REGULAR_EXPRESSION "^-- Skipped: ")
endfunction()

warmstone_add_packaging_test(quickstart)
warmstone_add_packaging_test(examples)
if(WARMSTONE_BUILD_PROGRAMS AND WARMSTONE_INSTALL)
  warmstone_add_packaging_test(install)
  warmstone_add_packaging_test(go)
  warmstone_add_packaging_test(debian)
  warmstone_add_packaging_test(dependencies)
  warmstone_add_packaging_test(embedding)
  # The longest test starts first.
  set_tests_properties(embedding_test PROPERTIES COST 1000)
endif()
