add_library(fuzz_targets STATIC flash_image.cc flash_targets.cc fuzz_target.cc recovery_targets.cc
                                store_targets.cc text_targets.cc)
target_link_libraries(fuzz_targets PUBLIC warmstone_emulation warmstone_flash_scenario)
if(WARMSTONE_BUILD_PROGRAMS)
  target_link_libraries(fuzz_targets PUBLIC warmstone_benchmark)
else()
  # The sanitizers' builds have no programs, but must see their parsers.
  foreach(source bench/trace/text_trace.cc bench/trace/trace.cc bench/ycsb/properties.cc)
    target_sources(fuzz_targets PRIVATE "${PROJECT_SOURCE_DIR}/${source}")
  endforeach()
  target_link_libraries(fuzz_targets PUBLIC warmstone_cli)
endif()

add_executable(fuzz_driver driver.cc)
target_link_libraries(fuzz_driver PRIVATE fuzz_targets)
add_test(NAME fuzz_driver COMMAND fuzz_driver)
set_tests_properties(fuzz_driver PROPERTIES TIMEOUT 300 LABELS fuzz)

if(WARMSTONE_LIBFUZZER)
  add_executable(libfuzzer libfuzzer.cc)
  target_link_libraries(libfuzzer PRIVATE fuzz_targets)
  target_link_options(libfuzzer PRIVATE -fsanitize=fuzzer)
endif()
