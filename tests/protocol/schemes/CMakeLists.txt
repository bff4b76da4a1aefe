rbc_test(schemes_test SOURCES schemes_test.cpp LIBRARIES rbc_schemes)
