rbc_library(scheduler_experiments SOURCES experiments.cpp fault_run.cpp PUBLIC rbc_simulator)
