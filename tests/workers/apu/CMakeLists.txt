rbc_test(apu_test SOURCES planes_test.cpp variants_test.cpp LIBRARIES rbc_apu rbc_schemes)
