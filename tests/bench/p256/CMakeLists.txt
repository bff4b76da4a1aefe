rbc_program(p256_bench SOURCES p256_bench.cpp LIBRARIES rbc_kernels rbc_schemes)
set_target_properties(p256_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests/bin)
