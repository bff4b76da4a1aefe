rbc_test(scheduler_test SOURCES scheduler_test.cpp LIBRARIES rbc_scheduler)
