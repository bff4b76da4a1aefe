rbc_library(rbc_agent
  SOURCES agent.cpp calibration.cpp held_leases.cpp settings.cpp
  PUBLIC rbc_backends rbc_wire)

rbc_program(rbc-worker SOURCES main.cpp LIBRARIES rbc_agent)
