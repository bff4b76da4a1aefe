# A user's project, built by test_install.py against the installed package.
cmake_minimum_required(VERSION 3.22)
project(consumer C CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(rbc-pool 0.1 REQUIRED)
  set(client rbc::client)
else()
  set(client rbc_client)  # Inside the checkout, so that it is linted.
endif()
add_executable(consumer EXCLUDE_FROM_ALL consumer.cpp)
target_link_libraries(consumer PRIVATE ${client})
