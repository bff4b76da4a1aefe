rbc_program(kernel_rates SOURCES instruction_bound.cpp kernel_rates.cpp
            LIBRARIES rbc_kernels rbc_schemes Threads::Threads)
set_target_properties(kernel_rates PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests/bin)
