rbc_program(handshake_load SOURCES handshake_load.cpp LIBRARIES rbc_client rbc_command)
set_target_properties(handshake_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests/bin)
