rbc_library(rbc_config SOURCES log_settings.cpp yaml.cpp PUBLIC rbc_log rbc_system PRIVATE PkgConfig::yaml)
