# Works on its own too, against an installed Warmstone: copy this folder to start a project.
cmake_minimum_required(VERSION 3.25)
project(EventArchive LANGUAGES CXX)

if(NOT TARGET Warmstone::warmstone)
  find_package(Warmstone 0.1 REQUIRED)
endif()

add_executable(event_archive event_archive.cc)
target_link_libraries(event_archive PRIVATE Warmstone::warmstone)
