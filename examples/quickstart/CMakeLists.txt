# Works on its own too, against an installed Warmstone: copy this folder to start a project.
cmake_minimum_required(VERSION 3.25)
project(Quickstart LANGUAGES CXX)

if(NOT TARGET Warmstone::warmstone)
  find_package(Warmstone 0.1 REQUIRED)
endif()

add_executable(quickstart quickstart.cc)
target_link_libraries(quickstart PRIVATE Warmstone::warmstone)
