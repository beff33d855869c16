warmstone_add_test(NAME flash_settings_test SOURCES flash_settings_test.cc LIBRARIES warmstone_cache)

add_library(cache_rig STATIC cache_rig.cc)
target_link_libraries(cache_rig PUBLIC warmstone_cache warmstone_test_support)
warmstone_add_test(NAME flash_cache_test TSAN SOURCES flash_cache_test.cc LIBRARIES cache_rig)
warmstone_add_test(NAME scan_filter_test TSAN SOURCES scan_filter_test.cc LIBRARIES warmstone_cache)
warmstone_add_test(NAME flash_devices_test TSAN SOURCES claims_test.cc devices_test.cc
  LIBRARIES cache_rig)
warmstone_add_test(NAME flash_changes_test TSAN SOURCES changes_test.cc LIBRARIES cache_rig)
warmstone_add_test(NAME flash_index_test SOURCES index_test.cc LIBRARIES cache_rig)
warmstone_add_test(NAME flash_loading_test TSAN SOURCES loading_test.cc LIBRARIES cache_rig)
warmstone_add_test(NAME flash_model_test SOURCES model_test.cc LIBRARIES cache_rig)
warmstone_add_test(NAME flash_parts_test TSAN SOURCES parts_test.cc LIBRARIES cache_rig)
warmstone_add_test(NAME flash_policy_test SOURCES market_test.cc policy_test.cc LIBRARIES cache_rig)
