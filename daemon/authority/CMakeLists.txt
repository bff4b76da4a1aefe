rbc_library(rbc_authority_settings
  SOURCES policy.cpp read_settings.cpp
  PUBLIC rbc_handshake
  PRIVATE rbc_config rbc_system)

rbc_library(rbc_authority
  SOURCES authority.cpp database.cpp handshakes.cpp keyring.cpp schema.cpp store.cpp throttle.cpp
          working_set.cpp writer.cpp
  PUBLIC rbc_authority_settings rbc_request Threads::Threads
  PRIVATE rbc_log rbc_system OpenSSL::Crypto SQLite::SQLite3)
