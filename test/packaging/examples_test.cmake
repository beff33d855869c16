include("${CMAKE_CURRENT_LIST_DIR}/common.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/examples.cmake")

check_pet_store("${PET_STORE}")
check_event_archive("${EVENT_ARCHIVE}")
