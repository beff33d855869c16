# Each layer is a static library, for the programs and the tests, which reach below the public API.
# The public library is made of the same object files.

function(warmstone_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(NOT arg_SOURCES)
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${arg_LIBRARIES})
    return()
  endif()
  add_library(${name} STATIC ${arg_SOURCES})
  # BEFORE, because RocksDB's source tree, which a parent may have added, also has util/ and db/.
  target_include_directories(${name} BEFORE
    PUBLIC "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PUBLIC ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    OPTIMIZE_DEPENDENCIES ON)
endfunction()

function(warmstone_add_public_library)
  add_library(warmstone SHARED)
  add_library(Warmstone::warmstone ALIAS warmstone)
  foreach(layer IN LISTS ARGN)
    get_target_property(type ${layer} TYPE)
    if(type STREQUAL "STATIC_LIBRARY")
      target_sources(warmstone PRIVATE $<TARGET_OBJECTS:${layer}>)
    endif()
  endforeach()
  target_link_libraries(warmstone PRIVATE ${ARGN})
  target_include_directories(warmstone PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(warmstone PUBLIC cxx_std_20)
  # Before 1.0, each minor release may change the ABI.
  set_target_properties(warmstone PROPERTIES
    LINKER_LANGUAGE CXX
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()
