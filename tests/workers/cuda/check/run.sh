#!/usr/bin/env bash
# Builds the GPU check with nvcc and CMake alone, and runs it. An argument names the GPUs: 0,2
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$here/../../../../build-gpu-check

cmake -S "$here" -B "$build" | sed -n '/CUDA.*\(left out\|compiles for\)/p'
cmake --build "$build" -j "$(nproc)"
exec "$build/bin/rbc-gpu-check" "$@"
