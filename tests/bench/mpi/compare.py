#!/usr/bin/env python3
"""Prints how an MPI worker of two ranks compares with a CPU worker and a peer, how soon its ranks
stop after a hit, and what they cost when idle. It needs two idle cores.

    .venv/bin/python tests/bench/mpi/compare.py --rbc-validator-mpi PATH
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "system"))

from harness import Pool, run
from mpi_jobs import MpiWorker, mpirun
from planting import unmatched

AES = ("--schemes", "aes256")
STRATEGIES = ("probe", "allreduce", "none")


def rates(pool, cpu_seconds):
    """Candidates per second by the clock and by the worker's CPU time, through the daemon."""
    pool.submit([unmatched(6, "aes256", deadline="200ms")])
    before = cpu_seconds()
    [result] = pool.submit([unmatched(6, "aes256", deadline="1500ms")])
    candidates = result["candidates"]
    return candidates / result["elapsed_ms"] * 1e3, candidates / (cpu_seconds() - before)


def cpu_rates(pool):
    worker = pool.add_worker("cpu", *AES, "--threads", 2)
    measured = rates(pool, worker.cpu_seconds)
    worker.stop()
    return measured


def mpi_rates(pool, strategy):
    with MpiWorker(pool, 2, *AES, "--exit-strategy", strategy) as job:
        return rates(pool, lambda: sum(job.cpu_seconds()))


def peer_rate(program):
    """By its own clock, over all of shell 3."""
    command = [*mpirun(2), program, "--mode=aes", "-rvcaf", "-m3"]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    return float(re.search(r"Keys per second: (\S+)", done.stderr)[1])


def print_rates(pool, peer, rounds):
    measured = {}
    for _ in range(rounds):
        measured.setdefault("cpu, 2 threads", []).append(cpu_rates(pool))
        for strategy in STRATEGIES:
            measured.setdefault(f"2 ranks, {strategy}", []).append(mpi_rates(pool, strategy))
    medians = {
        name: [statistics.median(column) for column in zip(*runs, strict=True)]
        for name, runs in measured.items()
    }
    cpu_rate, cpu_yield = medians["cpu, 2 threads"]
    for name, (rate, per_cpu_second) in medians.items():
        print(
            f"aes256, {name}: {rate / 1e6:.0f}M/s, {rate / cpu_rate:.1%} of the CPU worker"
            f" ({per_cpu_second / cpu_yield:.1%} by CPU time)"
        )
    if peer:
        best = max(peer_rate(peer) for _ in range(3))
        ratio = medians["2 ranks, probe"][0] / best
        print(f"aes256, rbc_validator_mpi, 2 ranks: {best / 1e6:.1f}M/s; probe is {ratio:.1f}x")


def print_stops(ranks):
    flags = ("--threads", 1, "--ranks", ranks, "--repeats", 1, "--poll-interval", "2ms", "--json")
    flags += ("--exit-strategy", "probe,allreduce")
    done = run("rbc-bench-mpi", *flags, prefix=mpirun(ranks), status=0)
    for row in json.loads(done.stdout)["results"]:
        if row["ranks"] == ranks:
            print(f"stop, {ranks} ranks, {row['exit_strategy']}: {row['stop_ms']:.2f} ms at most")


def print_idle_cost(pool, strategy, seconds=2):
    with MpiWorker(pool, 2, *AES, "--exit-strategy", strategy) as job:
        before = job.cpu_seconds()
        time.sleep(seconds)
        used = [(now - then) / seconds for now, then in zip(job.cpu_seconds(), before, strict=True)]
    print(f"idle, {strategy}: rank 0 uses {used[0]:.1%} of a core, rank 1 {used[1]:.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n\n")[0])
    parser.add_argument("--rbc-validator-mpi", type=Path, metavar="PATH")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Pool(Path(folder) / "pool") as pool:
        print_rates(pool.start(), arguments.rbc_validator_mpi, arguments.rounds)
        for strategy in STRATEGIES[:2]:
            print_idle_cost(pool, strategy)
    for ranks in (2, 5):
        print_stops(ranks)


if __name__ == "__main__":
    main()
