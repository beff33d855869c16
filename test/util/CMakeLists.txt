warmstone_add_test(NAME util_test SOURCES coding_test.cc grace_periods_test.cc text_test.cc LIBRARIES warmstone_util)
