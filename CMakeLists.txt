cmake_minimum_required(VERSION 3.22)
project(rbc-pool VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A shared Response-Based Cryptography service")

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)

file(GLOB components CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     support/CMakeLists.txt config/CMakeLists.txt protocol/*/CMakeLists.txt
     scheduler/*/CMakeLists.txt workers/*/CMakeLists.txt daemon/CMakeLists.txt
     daemon/*/CMakeLists.txt cli/CMakeLists.txt)
foreach(component IN LISTS components)
  cmake_path(GET component PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

if(RBC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
