rbc_test(public_key_kernels_test SOURCES lattice_test.cpp p256_test.cpp
         LIBRARIES rbc_kernels rbc_schemes OpenSSL::Crypto)
