rbc_library(rbc_cpu
  SOURCES kernel_choice.cpp placement.cpp thread_backend.cpp
  PUBLIC rbc_backend
  PRIVATE PkgConfig::hwloc)
