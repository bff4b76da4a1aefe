"""Mixed load while workers are killed and frozen and the daemon restarts.

python tests/bench/soak.py [MINUTES]

Fails on a wrong or missing answer, a secret in a log, or memory or descriptors that grow.
"""

import json
import os
import random
import re
import signal
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "system"))

from harness import BIN, Pool

# Scheme, requests per second, last shell, and the share that never matches.
LOADS = [
    ("aes256", 60, 3, 0.05),
    ("sha3-256", 60, 2, 0.05),
    ("sha1", 0.1, 4, 0.5),
    ("p256", 5, 3, 0.1),
]


def footprint(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    megabytes = int(status.split("VmRSS:")[1].split()[0]) / 1000
    return megabytes, len(os.listdir(f"/proc/{process.pid}/fd"))


def start_load(pool, minutes, scheme, rate, distance, unmatched):
    flags = [
        "--scheme",
        scheme,
        "--rate",
        rate,
        "--max-distance",
        distance,
        "--unmatched",
        unmatched,
    ]
    timing = ["--duration", f"{minutes}min", "--deadline", "10s", "--json"]
    return pool.spawn([BIN / "rbc", "load", "--config", pool.client_config, *flags, *timing])


def soak(pool, minutes):
    chance = random.Random(1)
    steady = pool.start("log: {level: debug}").add_worker("steady")
    victim = pool.add_worker("victim")
    loads = [start_load(pool, minutes, *load) for load in LOADS]
    began = time.monotonic()
    samples = []
    faults = {"kill": 0, "freeze": 0, "restart": 0}
    while (elapsed := (time.monotonic() - began) / 60) < minutes:
        time.sleep(chance.uniform(1, 8))
        # The daemon is left alone after the first third, so that a leak in it has time to show.
        fault = chance.choice(list(faults) if elapsed < minutes / 3 else ["kill", "freeze"])
        faults[fault] += 1
        if fault == "freeze":
            victim.signal(signal.SIGSTOP)
            time.sleep(chance.choice([0.5, 2, 7]))
            victim.signal(signal.SIGCONT)
        elif fault == "kill":
            victim.signal(signal.SIGKILL)
            victim = pool.add_worker("victim")
        else:
            pool.daemon.signal(chance.choice([signal.SIGKILL, signal.SIGTERM]))
            pool.daemon.wait()
            pool.start()
        if elapsed > minutes / 2:
            samples.append((footprint(pool.daemon), footprint(steady)))

    print(f"{minutes:g} minutes, faults: {faults}")
    for (scheme, *_), load in zip(LOADS, loads, strict=True):
        assert load.wait() == 0, load.log() + load.output()
        report = json.loads(load.output())
        print(f"{scheme}: {report['sent']} sent, {report['wrong']} wrong, {report['outcomes']}")
        assert sum(report["outcomes"].values()) == report["sent"]
    for name, series in zip(("rbcd", "worker"), zip(*samples, strict=True), strict=True):
        quarter = max(1, len(series) // 4)
        early, late = min(series[:quarter]), min(series[-quarter:])
        print(f"{name}: (MB, descriptors) {early} halfway, {late} at the end")
        assert late[0] < early[0] * 1.1 + 2
        assert late[1] <= early[1] + 4
    written = "".join(process.log() for process in pool.processes) + pool.http("/metrics")[1]
    assert not re.search(r"[0-9a-fA-F]{32}", written)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Pool(Path(folder) / "pool") as made:
        soak(made, float(sys.argv[1]) if sys.argv[1:] else 30)
