rbc_test(paced_test SOURCES paced_test.cpp LIBRARIES rbc_backend)
