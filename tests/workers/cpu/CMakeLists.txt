rbc_test(cpu_test SOURCES cpu_test.cpp LIBRARIES rbc_cpu rbc_schemes)
