# The profiles are built in, so that they are found wherever the program is installed.
file(GLOB profiles CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/config/profiles/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
set(rows "")
foreach(profile IN LISTS profiles)
  cmake_path(GET profile STEM name)
  file(READ ${profile} text)
  string(APPEND rows "{\"${name}\", R\"yaml(${text})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT built_in_profiles.inc CONTENT "@rows@" @ONLY)

rbc_library(rbc_profile SOURCES profile.cpp PRIVATE rbc_config rbc_schemes)
target_include_directories(rbc_profile PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

rbc_library(rbc_planner
  SOURCES chart.cpp figures.cpp fleet.cpp forecast.cpp output.cpp plan.cpp pool_model.cpp
          pool_size.cpp read_workload.cpp report.cpp scenario.cpp sheets.cpp single_search.cpp
          sweeps.cpp trace.cpp wording.cpp
  PUBLIC rbc_profile rbc_simulator
  PRIVATE rbc_scheduler_settings rbc_schemes Threads::Threads)
# Only the simulation is worth the optimiser's time.
set_source_files_properties(
  chart.cpp output.cpp plan.cpp pool_size.cpp profile.cpp read_workload.cpp report.cpp scenario.cpp
  sheets.cpp sweeps.cpp wording.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
