rbc_test(kernels_test SOURCES kernels_test.cpp LIBRARIES rbc_kernels rbc_schemes)
