rbc_test(space_test SOURCES space_test.cpp LIBRARIES rbc_space)
