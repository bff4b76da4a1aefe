"""Handshakes per second with error-free simulated devices, as the store grows.

    .venv/bin/python tests/bench/handshakes/handshake_rate.py [DEVICES...]

The store lies in TMPDIR, and takes 17 kB for each device.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "system"))

from harness import BIN, Pool, run


def main():
    sizes = [int(word) for word in sys.argv[1:]] or [10_000, 100_000]
    with tempfile.TemporaryDirectory() as folder, Pool(Path(folder) / "pool") as pool:
        pool.start().add_worker("a")

        def load(enrolled, devices, seconds):
            flags = ["--enrolled", enrolled, "--devices", devices, "--seconds", seconds]
            program = BIN.parent / "tests/bin/handshake_load"
            done = run(program, "--config", pool.client_config, *flags, status=0, timeout=3600)
            return json.loads(done.stdout)

        def cpu_seconds():
            """Of the daemon, the worker and the finished runs of the devices."""
            return sum(each.cpu_seconds() for each in pool.processes) + sum(os.times()[2:4])

        rates = []
        for enrolled, devices in zip([0, *sizes], sizes, strict=False):
            load(enrolled, devices, seconds=1)
            before = cpu_seconds()
            result = load(devices, devices, seconds=8)
            cost = (cpu_seconds() - before) / result["handshakes"]
            rates.append(result["per_second"])
            print(
                f"{devices} simulated devices: {rates[-1]:.0f} handshakes/s "
                f"({rates[-1] / rates[0]:.2f} of the first), median {result['median_ms']:.1f} ms "
                f"with 64 in flight, {1000 * cost:.2f} ms of CPU each in all programs"
            )


main()
