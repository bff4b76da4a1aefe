# Enables the CUDA language if there is a usable nvcc, and sets RBC_NVCC_FLAGS.

option(RBC_CUDA "Build the CUDA back end if nvcc is found" ON)
set(RBC_CUDA_ARCHITECTURES native CACHE STRING
    "GPUs to compile for: native (this machine's, or else 90), all, or a list such as 80;90")

if(NOT RBC_CUDA)
  message(STATUS "CUDA is left out: RBC_CUDA is off")
  return()
endif()
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(CMAKE_CUDA_COMPILER nvcc PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
               PATH_SUFFIXES bin)
endif()
set(nvcc "$ENV{CUDACXX}")
if(CMAKE_CUDA_COMPILER)
  set(nvcc ${CMAKE_CUDA_COMPILER})
elseif(NOT nvcc)
  message(STATUS "CUDA is left out: nvcc was not found")
  return()
endif()

# An nvcc before CUDA 12 has no C++20, and any nvcc may refuse the host compiler.
set(probe ${CMAKE_BINARY_DIR}/CMakeFiles/nvcc_probe)
if(NOT RBC_WORKING_NVCC STREQUAL nvcc)
  file(WRITE ${probe}.cu "#include <variant>\n__global__ void probe() {}\n")
  if(CMAKE_CUDA_HOST_COMPILER)
    set(host_compiler -ccbin=${CMAKE_CUDA_HOST_COMPILER})
  elseif(DEFINED ENV{CUDAHOSTCXX})
    set(host_compiler -ccbin=$ENV{CUDAHOSTCXX})
  endif()
  execute_process(COMMAND ${nvcc} ${host_compiler} -std=c++20 -ptx ${probe}.cu -o ${probe}.ptx
                  RESULT_VARIABLE failed OUTPUT_FILE ${probe}.log ERROR_FILE ${probe}.log)
  if(failed)
    message(STATUS "CUDA is left out: ${nvcc} cannot compile C++20 here; see ${probe}.log")
    unset(CMAKE_CUDA_COMPILER CACHE)
    return()
  endif()
  set(RBC_WORKING_NVCC ${nvcc} CACHE INTERNAL "")
endif()

if(CMAKE_CUDA_ARCHITECTURES)
  set(RBC_CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES})
elseif(DEFINED ENV{CUDAARCHS})
  set(RBC_CUDA_ARCHITECTURES $ENV{CUDAARCHS})
endif()
set(CMAKE_CUDA_ARCHITECTURES OFF)  # The flags below say more than that setting can.
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)  # Programs start where there is no toolkit or driver.
enable_language(CUDA)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake knows it only from 3.25.2.
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_FLAGS_RELEASE -O2)

execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[0-9]+" known "${known}")
list(FILTER known INCLUDE REGEX "^([7-9]|[0-9][0-9])[0-9]$")
list(SORT known COMPARE NATURAL)
list(GET known 0 oldest)

if(RBC_CUDA_ARCHITECTURES MATCHES "^all(-major)?$")
  # Code for x0 also runs on the later GPUs of its generation.
  set(architectures ${known})
  list(FILTER architectures INCLUDE REGEX "0$|^(75|86|89)$")
elseif(RBC_CUDA_ARCHITECTURES STREQUAL "native")
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE present ERROR_QUIET TIMEOUT 30)
  set(architectures "")
  foreach(architecture IN LISTS known)
    string(REGEX REPLACE "(.)$" "[.]\\1" capability ${architecture})
    if(present MATCHES "(^|\n)${capability}(\n|$)")
      list(APPEND architectures ${architecture})
    endif()
  endforeach()
  if(NOT architectures)
    set(architectures 90)
  endif()
else()
  string(REGEX REPLACE "sm_|[.]|-real|-virtual" "" architectures "${RBC_CUDA_ARCHITECTURES}")
  string(REGEX MATCHALL "[^,; ]+" architectures "${architectures}")
  foreach(architecture IN LISTS architectures)
    if(NOT architecture IN_LIST known)
      list(JOIN known ", " known)
      message(FATAL_ERROR "RBC_CUDA_ARCHITECTURES: ${nvcc} cannot compile for ${architecture}; "
                          "use native, all, or some of ${known}")
    endif()
  endforeach()
endif()

# The kernels use nothing newer than the oldest architecture, so its PTX is compiled once and serves
# them all. It is kept, too, for the driver to compile on any GPU that is not in the list.
list(TRANSFORM architectures PREPEND sm_)
list(APPEND architectures compute_${oldest})
list(JOIN architectures "," code)
message(STATUS "CUDA ${CMAKE_CUDA_COMPILER_VERSION} compiles for ${code}")
set(RBC_NVCC_FLAGS --gpu-architecture=compute_${oldest} --gpu-code=${code}
    -Xptxas=--warn-on-spills,--warn-on-local-memory-usage)
if(RBC_WERROR)
  list(APPEND RBC_NVCC_FLAGS --Werror=all-warnings)
endif()
