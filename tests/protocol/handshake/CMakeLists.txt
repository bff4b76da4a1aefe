rbc_test(handshake_test SOURCES enrolment_test.cpp vectors_test.cpp LIBRARIES rbc_handshake)
