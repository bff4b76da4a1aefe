# Language level, warnings and build options shared by every target.

option(RBC_TESTS "Build the tests and benchmarks" ON)
option(RBC_WERROR "Treat compiler warnings as errors" OFF)
set(RBC_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# No NDEBUG: a broken invariant must stop the program before it gives a wrong answer.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

# Designated initialisers that leave members at their defaults are house style. GCC 12 reports
# false overlaps inside std::string (its bug 105329).
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${RBC_WERROR}>>:-Werror>")

if(RBC_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1")
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${RBC_SANITIZE};-fno-sanitize-recover=all;-g1>")
  add_link_options(-fsanitize=${RBC_SANITIZE})
endif()
