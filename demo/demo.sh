#!/usr/bin/env bash
# Starts a pool on loopback, authenticates simulated devices, and stops it.
set -euo pipefail
# shellcheck source=demo/pool.sh
source "$(dirname "$0")/pool.sh"

half=$((($(nproc) + 1) / 2))
start_daemon
start_worker left rbc-worker --threads "$half"
start_worker right rbc-worker --threads "$half"
echo "== A daemon and two CPU workers"
rbc status

echo
echo "== Simulated PUFs: each response is searched for around the enrolled bits"
for device in sha3-256:1 chacha20:2 ml-dsa-44:3 sha1:4 aes256:4 p256:4; do
  rbc simulate --scheme "${device%:*}" --distance "${device#*:}"
done | rbc submit --batch - --deadline 60s | sed '/^  seed /d'

echo
echo "== The whole protocol: enrol a simulated SRAM, then authenticate it for a fresh key"
rbc device simulate "$pool/lamp" >/dev/null
(cd "$pool/lamp" && rbc enroll lamp 0*.bin && rbc auth lamp --readout 10.bin)
stop_workers

echo
echo "== Unlike workers, paced to emulate unlike machines, share one search by their rates"
one_core=(--threads 1 --schemes sha1)
start_worker cpu rbc-worker "${one_core[@]}" --pace 12M
if command -v rbc-worker-mpi >/dev/null; then
  start_worker mpi mpirun --allow-run-as-root --oversubscribe --bind-to none -n 2 \
    rbc-worker-mpi "${one_core[@]}" --pace 6M
fi
start_worker apu rbc-worker "${one_core[@]}" --backend apu --pace 2M
rbc status | sed 1d
rbc simulate --scheme sha1 --distance 0 |
  rbc submit --batch - --bits 200 --exhaustive --deadline 60s | sed '/^  seed /d'
