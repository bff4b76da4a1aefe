rbc_library(rbc_backend SOURCES lease_board.cpp measure.cpp PUBLIC rbc_space rbc_system Threads::Threads)
