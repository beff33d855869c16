add_executable(followers followers.cc)
target_link_libraries(followers PRIVATE Warmstone::warmstone)
