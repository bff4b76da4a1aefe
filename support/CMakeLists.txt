rbc_library(rbc_text SOURCES text.cpp)
