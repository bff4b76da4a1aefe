rbc_library(rbc_client SOURCES client.cpp connection.cpp devices.cpp PUBLIC rbc_wire)
