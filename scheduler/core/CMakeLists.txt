rbc_library(rbc_scheduler
  SOURCES check.cpp cost_model.cpp coverage.cpp dispatch.cpp distances.cpp leases.cpp queue.cpp
          requests.cpp roster.cpp scheduler.cpp sizing.cpp tenant.cpp worker.cpp workers.cpp
  PUBLIC rbc_space)
