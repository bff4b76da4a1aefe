rbc_program(scheduler_bench SOURCES scheduler_bench.cpp LIBRARIES scheduler_experiments)
set_target_properties(scheduler_bench PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests/bin)
