warmstone_add_test(NAME device_test TSAN
  LIBRARIES warmstone_device_emulation
  SOURCES
    file_device_test.cc
    timing_model_test.cc
    watchdog_and_fault_test.cc
)
