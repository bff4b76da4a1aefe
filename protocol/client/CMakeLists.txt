rbc_library(rbc_client SOURCES client.cpp connection.cpp PUBLIC rbc_wire)
