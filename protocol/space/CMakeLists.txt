rbc_library(rbc_space SOURCES combinadic.cpp hex.cpp interval_set.cpp itinerary.cpp search_space.cpp)
