# The Python package. In a build directory it is complete in python/. pyproject.toml installs the
# component `python`, and adds the Python files.

find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR " Warmstone needs Python 3.10 or later, with headers: apt-get install python3-dev")
endif()
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR " Warmstone needs nanobind: ${Python_EXECUTABLE} -m pip install nanobind")
endif()

file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
nanobind_add_module(warmstone_python NB_SUPPRESS_WARNINGS NOMINSIZE PROTECT_STACK ${sources})
target_link_libraries(warmstone_python
  PRIVATE warmstone_cli warmstone_db nlohmann_json::nlohmann_json)
target_compile_definitions(warmstone_python PRIVATE WARMSTONE_VERSION="${PROJECT_VERSION}")
# RocksDB keeps pointers into it, and the layers' symbols are not for other modules to find.
target_link_options(warmstone_python PRIVATE LINKER:-z,nodelete,--exclude-libs,ALL)
add_dependencies(warmstone_python warmstone_tool)

# Its sources are not ours to warn about.
get_directory_property(targets BUILDSYSTEM_TARGETS)
list(FILTER targets INCLUDE REGEX "^nanobind")
set_target_properties(${targets} PROPERTIES COMPILE_OPTIONS "-w;-fno-strict-aliasing"
                                            EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD ON)

set(package "${PROJECT_BINARY_DIR}/python/warmstone")
set_target_properties(warmstone_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "${package}" UNITY_BUILD ON)
file(MAKE_DIRECTORY "${package}")
file(GLOB files CONFIGURE_DEPENDS warmstone/*.py warmstone/*.pyi warmstone/py.typed)
foreach(file IN LISTS files ITEMS "${PROJECT_BINARY_DIR}/bin")
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK "${file}" "${package}/${name}" SYMBOLIC)
endforeach()

if(SKBUILD)
  set_target_properties(warmstone_python warmstone_tool PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS warmstone_python DESTINATION warmstone COMPONENT python)
  install(TARGETS warmstone_tool DESTINATION warmstone/${CMAKE_INSTALL_BINDIR} COMPONENT python)
  # With what scripts/wheel puts into the wheel.
  warmstone_install_notices(warmstone/notices python
    librocksdb-dev libsnappy1v5 liblz4-1 libbz2-1.0 libgflags2.2)
  file(GLOB notice "${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE")
  install(FILES ${notice} DESTINATION warmstone/notices RENAME nanobind COMPONENT python)
  if(TARGET warmstone_preload)
    install(TARGETS warmstone_preload DESTINATION warmstone/${CMAKE_INSTALL_LIBDIR} COMPONENT python)
  endif()
endif()
