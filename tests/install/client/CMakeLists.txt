cmake_minimum_required(VERSION 3.13)
project(client C CXX)

find_package(e2c 1.0 REQUIRED)
add_executable(client client.c)
target_link_libraries(client e2c::e2c)

add_executable(client-static client.c)
target_link_libraries(client-static e2c::static)

add_executable(client-cpp client.cpp)
target_link_libraries(client-cpp e2c::e2c)

find_package(e2c 2.0 QUIET)
if(e2c_FOUND)
  message(FATAL_ERROR "Version 1 was accepted for a request of version 2")
endif()
