rbc_library(rbc_simulator SOURCES machine.cpp simulator.cpp workload.cpp PUBLIC rbc_scheduler)
