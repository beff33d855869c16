find_package(Python REQUIRED COMPONENTS Interpreter)
add_test(NAME python_test
  COMMAND "${Python_EXECUTABLE}" -B -m pytest -q -p no:cacheprovider
          "--basetemp=${CMAKE_CURRENT_BINARY_DIR}/scratch" "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(python_test PROPERTIES TIMEOUT 300 LABELS python
  ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONDONTWRITEBYTECODE=1")
