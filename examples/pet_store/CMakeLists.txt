# Works on its own too, against an installed Warmstone: copy this folder to start a project.
cmake_minimum_required(VERSION 3.25)
project(PetStore LANGUAGES CXX)

if(NOT TARGET Warmstone::warmstone)
  find_package(Warmstone 0.2 REQUIRED)
endif()

add_executable(pet_store main.cc shop.cc)
target_link_libraries(pet_store PRIVATE Warmstone::warmstone)
