# The APU back end itself is the thread back end on the kernels of workers/kernels/bitsliced.
rbc_library(rbc_apu SOURCES aes_mix.cpp variant_path.cpp variant_timing.cpp PUBLIC rbc_kernels)
