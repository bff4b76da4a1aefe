rbc_library(rbc_schemes
  SOURCES ciphers.cpp digests.cpp scheme.cpp table.cpp
  PUBLIC rbc_space
  PRIVATE rbc_text OpenSSL::Crypto)
