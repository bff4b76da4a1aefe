rbc_library(rbc_backend
  SOURCES lease_board.cpp measure.cpp paced.cpp
  PUBLIC rbc_space rbc_system Threads::Threads)
