"""Handshakes per second with error-free simulated devices, for stores of several sizes.

    .venv/bin/python tests/bench/handshakes/handshake_rate.py [DEVICES...]

The stores lie in TMPDIR, and take 17 kB for each device.
"""

import contextlib
import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "system"))

from harness import BIN, Pool, run

ROUNDS = 6


def load(pool, devices, enrolled, seconds):
    flags = ["--devices", devices, "--enrolled", enrolled, "--seconds", seconds]
    program = BIN.parent / "tests/bin/handshake_load"
    done = run(program, "--config", pool.client_config, *flags, status=0, timeout=3600)
    return json.loads(done.stdout)


def measure(pool, devices):
    """Handshakes per second, and the CPU seconds of daemon, worker and devices for each."""

    def cpu_seconds():
        return sum(each.cpu_seconds() for each in pool.processes) + sum(os.times()[2:4])

    before = cpu_seconds()
    result = load(pool, devices, enrolled=devices, seconds=3)
    return result["per_second"], (cpu_seconds() - before) / result["handshakes"]


def main():
    sizes = [int(word) for word in sys.argv[1:]] or [10_000, 100_000]
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        pools = {size: stack.enter_context(Pool(Path(folder) / str(size))) for size in sizes}
        for size, pool in pools.items():
            pool.start().add_worker("a")
            load(pool, size, enrolled=0, seconds=1)
        # In turns, so that whatever else the machine does falls on all sizes alike.
        rounds = [{size: measure(pools[size], size) for size in sizes} for _ in range(ROUNDS)]
    rates = {size: median(each[size][0] for each in rounds) for size in sizes}
    for size in sizes:
        print(
            f"{size} simulated devices: {rates[size]:.0f} handshakes/s "
            f"({rates[size] / rates[sizes[0]]:.2f} of the first), "
            f"{1000 * median(each[size][1] for each in rounds):.2f} ms of CPU each in all programs"
        )


main()
