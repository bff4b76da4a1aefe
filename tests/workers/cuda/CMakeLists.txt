rbc_library(rbc_test_device SOURCES emulate.cpp test_device.cpp PUBLIC rbc_gpu)
target_compile_options(rbc_test_device PRIVATE -O1)  # Half the build time of -O2.

rbc_test(cuda_test SOURCES backend_test.cpp kernels_test.cpp
         LIBRARIES rbc_backends rbc_gpu_check rbc_schemes rbc_test_device)

if(CMAKE_CUDA_COMPILER_LOADED)
  add_test(NAME cuda_instructions
           COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/count_instructions.py $<TARGET_FILE:rbc_cuda>
                   --nvcc ${CMAKE_CUDA_COMPILER})
  set_tests_properties(cuda_instructions PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endif()
