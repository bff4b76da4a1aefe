#!/bin/bash
# Lends a Slurm allocation to an rbc-pool as one worker, which leaves before the time is up.
#
#   sbatch --nodes 4 --time 2:00:00 rbc-worker.sbatch pool/worker.yaml [FLAG...]
#
# The flags go to rbc-worker-mpi. Set RBC_WORKER_MPI to its path if it is not on the PATH. Only the
# first node reads worker.yaml and its key, and must reach the daemon.
#
#SBATCH --job-name=rbc-worker
#SBATCH --output=rbc-worker-%j.log
#SBATCH --time=1:00:00
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
set -euo pipefail

if (($# == 0)); then
  echo "usage: sbatch rbc-worker.sbatch WORKER.yaml [FLAG...]" >&2
  exit 2
fi
name=(--name "slurm-$SLURM_JOB_ID")
for flag in "$@"; do
  if [[ $flag == --name || $flag == --name=* ]]; then name=(); fi
done

# MPI carries seeds unencrypted. If the nodes are on several networks, name the cluster's own:
# export OMPI_MCA_btl_tcp_if_include=10.1.0.0/16
exec mpirun --bind-to none "${RBC_WORKER_MPI:-rbc-worker-mpi}" "${name[@]}" --config "$@"
