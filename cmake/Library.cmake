# Each layer is a static library, for the programs and the tests, which reach below the public API.
# The public library is made of the same object files.

# Precompiles the standard headers that most files include, and any others given.
function(warmstone_precompile_headers target)
  if(WARMSTONE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <atomic> <chrono> <condition_variable> <filesystem> <functional> <map> <memory>
      <mutex> <optional> <span> <string> <thread> <unordered_map> <vector> ${ARGN})
  endif()
endfunction()

# A static library of the sources in FOLDERS, but for a program's main.cc.
function(warmstone_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;LIBRARIES")
  list(TRANSFORM arg_FOLDERS APPEND "/*.cc")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${arg_FOLDERS})
  list(REMOVE_ITEM sources main.cc)
  add_library(${name} STATIC ${sources})
  # BEFORE, because RocksDB's source tree, which a parent may have added, also has util/ and db/.
  target_include_directories(${name} BEFORE
    PUBLIC "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PUBLIC ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    OPTIMIZE_DEPENDENCIES ON
    UNITY_BUILD_MODE GROUP)
  # With CMAKE_UNITY_BUILD, each folder is one unit, so its file-local names must differ.
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in/${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  # Precompiling costs what it saves on about ten files.
  list(LENGTH sources source_count)
  if(source_count GREATER 10 AND "warmstone::rocksdb" IN_LIST arg_LIBRARIES)
    warmstone_precompile_headers(${name} <rocksdb/db.h> <rocksdb/file_system.h>)
  elseif(source_count GREATER 10)
    warmstone_precompile_headers(${name})
  endif()
endfunction()

# Defines Warmstone::warmstone from the layers given.
function(warmstone_add_public_library)
  if(warmstone_rocksdb_type STREQUAL "STATIC_LIBRARY")
    # A shared library would carry a second copy of a static RocksDB. The archive is linked whole,
    # so that its static initialisers run as they would in the shared library.
    set(library warmstone_archive)
    add_library(warmstone_archive STATIC)
    add_library(warmstone INTERFACE)
    target_link_libraries(warmstone INTERFACE $<LINK_LIBRARY:WHOLE_ARCHIVE,warmstone_archive>)
  else()
    set(library warmstone)
    add_library(warmstone SHARED "${PROJECT_SOURCE_DIR}/db/loader/second_rocksdb.cc")
    # Before 1.0, each minor release may change the ABI.
    set_target_properties(warmstone PROPERTIES
      VERSION ${PROJECT_VERSION}
      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    # RocksDB keeps the factories that it registers, so it must never be unloaded.
    target_link_options(warmstone PRIVATE LINKER:-z,nodelete)
    # Hidden visibility does not cover the standard library's templates.
    target_link_options(warmstone PRIVATE
      "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
    set_property(TARGET warmstone PROPERTY LINK_DEPENDS "${PROJECT_SOURCE_DIR}/cmake/exports.map")
  endif()
  foreach(layer IN LISTS ARGN)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${layer}>)
  endforeach()
  target_link_libraries(${library} PRIVATE ${ARGN})
  set_target_properties(${library} PROPERTIES LINKER_LANGUAGE CXX)

  target_include_directories(warmstone INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(warmstone INTERFACE cxx_std_20)
  add_library(Warmstone::warmstone ALIAS warmstone)
endfunction()

# Installs the notices of the code that the programs hold, and of any more Debian packages given, where
# the system has them.
function(warmstone_install_notices destination component)
  foreach(package IN ITEMS libssl-dev libzstd-dev liburing-dev libxxhash-dev libcxxopts-dev libfmt-dev
                           nlohmann-json3-dev ${ARGN})
    install(FILES /usr/share/doc/${package}/copyright DESTINATION "${destination}" RENAME ${package}
            COMPONENT ${component} OPTIONAL)
  endforeach()
endfunction()
