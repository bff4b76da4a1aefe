rbc_library(rbc_schemes
  SOURCES ciphers.cpp digests.cpp k12.cpp ml_dsa.cpp ml_kem.cpp p256.cpp saber.cpp scheme.cpp
          table.cpp
  PUBLIC rbc_space
  PRIVATE rbc_text OpenSSL::Crypto)
