add_library(fake_nvml MODULE fake_nvml.cpp)
rbc_test(energy_test SOURCES energy_test.cpp LIBRARIES rbc_energy rbc_system)
add_dependencies(energy_test fake_nvml)
target_compile_definitions(energy_test PRIVATE FAKE_NVML="$<TARGET_FILE:fake_nvml>")
