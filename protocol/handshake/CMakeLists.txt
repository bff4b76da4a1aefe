rbc_library(rbc_handshake
  SOURCES challenge.cpp crypto.cpp device.cpp enrolment.cpp intel_hex.cpp keys.cpp readout.cpp
          readout_text.cpp screening.cpp simulated_memory.cpp transcript.cpp
  PUBLIC rbc_schemes
  PRIVATE rbc_text OpenSSL::Crypto)
