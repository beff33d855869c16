# Needs an installed Warmstone, and no C++ compiler: copy this folder to start a project.
cmake_minimum_required(VERSION 3.25)
project(CQuickstart LANGUAGES C)

find_package(Warmstone 0.2 REQUIRED)

add_executable(c_quickstart c_quickstart.c)
target_link_libraries(c_quickstart PRIVATE Warmstone::warmstone)
