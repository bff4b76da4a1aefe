rbc_library(rbc_request SOURCES request.cpp PUBLIC rbc_schemes PRIVATE rbc_text)
