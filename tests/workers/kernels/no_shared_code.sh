#!/usr/bin/env bash
# Fails if an object file for a higher instruction set has a weak function, which the linker could
# choose over the copy in baseline code.
# Usage: no_shared_code.sh 'OBJECT;...' 'SOURCE;...'
set -euo pipefail
IFS=';' read -ra objects <<<"$1"
IFS=';' read -ra sources <<<"$2"
for source in "${sources[@]}"; do
  object=$(printf '%s\n' "${objects[@]}" | grep -F "/$source.o")
  symbols=$(nm --demangle --defined-only "$object")
  if grep ' W ' <<<"$symbols"; then
    echo "$source leaks the functions above: inline them or give them internal linkage"
    exit 1
  fi
done
