"""The pool's speed targets, measured with real processes on loopback.

python tests/bench/pool.py [NAME...]
"""

import signal
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "system"))

from harness import BIN, Pool, search, wait_for
from planting import planted_at, unmatched

AES = ("--schemes", "aes256")


def rate_of(result):
    return result["candidates"] / result["elapsed_ms"] * 1000


def load_flags(rate, seconds, *flags):
    return ["--scheme", "aes256", "--rate", rate, "--duration", f"{seconds}s", *flags]


def percentiles(report):
    latency = report["latency_ms"]
    return f"p50 {latency['p50']:.2f} ms, p99 {latency['p99']:.2f} ms"


def overhead(pool):
    """A long search through the pool against `rbc search` on the same two threads."""
    pool.start().add_worker("a", "--threads", 2, *AES)
    request = unmatched(7, "aes256", deadline="3s")
    pooled = alone = 0
    for _ in range(3):
        pooled += rate_of(pool.submit([request])[0]) / 3
        alone += rate_of(search([request], "--threads", 2)[0]) / 3
    return f"{pooled / 1e6:.0f}M/s against {alone / 1e6:.0f}M/s: {pooled / alone:.1%}"


def idle_latency(pool):
    """Distance 2 on an idle pool, as the client library sees it."""
    pool.start().add_worker("a", "--threads", 2, *AES)
    return percentiles(pool.json("load", *load_flags(50, 4, "--distance", 2)))


def cancel(pool):
    """From the daemon's having a hit to the other worker's word that it has stopped."""
    pool.start()
    for name in "ab":
        pool.add_worker(name, *AES)
    pool.submit([planted_at(4, 10**7 + i * 10**6, "aes256", max_distance=6)[0] for i in range(60)])
    count = pool.metric("rbc_cancel_latency_seconds_count")
    mean = pool.metric("rbc_cancel_latency_seconds_sum") / count
    prompt = pool.metric("rbc_cancel_latency_seconds_bucket", le=0.005) / count
    return f"mean {mean * 1000:.2f} ms; {prompt:.1%} of {count:.0f} within 5 ms"


def reissue(pool):
    """From the loss of one of two workers until its ranges are granted to the other."""
    pool.start().add_worker("a", *AES)
    delays = []
    for fault in (signal.SIGKILL, signal.SIGSTOP):
        victim = pool.add_worker(fault.name, *AES)
        client = pool.submit_in_background(unmatched(7, "aes256", deadline="2s"))
        pool.wait_for_requests(1)
        seen = time.monotonic()  # After the request arrived, so the delay is overstated.
        wait_for(lambda name=fault.name: pool.workers()[name]["candidates"] > 1e7, "progress")
        victim.signal(fault)
        lost_ms = (time.monotonic() - seen) * 1000
        leases = pool.json("explain", client.results()[0]["request"])["leases"]
        again = min(e["granted_ms"] for e in leases if e["reissue"] and e["granted_ms"] > lost_ms)
        delays.append(f"{fault.name} at most {again - lost_ms:.0f} ms")
    return ", ".join(delays)


def overload(pool):
    """Genuine requests at distance 3 beside unmatched ones at 5 worth ten times the capacity."""
    pool.start().add_worker("a", "--threads", 2, *AES)
    capacity = rate_of(pool.submit([unmatched(7, "aes256", deadline="1s")])[0])
    flood = load_flags(10 * capacity / 8.99e9, 60, "--unmatched", 1, "--max-distance", 5)
    pool.spawn([BIN / "rbc", "load", "--config", pool.client_config, *flood])
    wait_for(lambda: pool.status()["requests_in_flight"] >= 5, "the flood", timeout=120)
    report = pool.json("load", *load_flags(10, 30, "--distance", 3, "--max-distance", 5))
    return f"{report['outcomes']['found']} of {report['sent']} found, {percentiles(report)}"


def throughput(pool):
    """5,000 and 10,000 requests/s at distance 1, and the peak memory after them."""
    worker = pool.start().add_worker("a", "--threads", 2)
    lines = []
    for rate in (5000, 10_000):
        report = pool.json("load", *load_flags(rate, 5, "--distance", 1))
        found = f"{report['outcomes']['found']} of {report['sent']} found"
        lines.append(f"{report['goodput_per_second']:.0f}/s, {found}, {percentiles(report)}")
    memory = f"rbcd {pool.daemon.peak_megabytes():.0f} MB, worker {worker.peak_megabytes():.0f} MB"
    return "; ".join([*lines, memory])


def idle(pool):
    """The processor time of a worker that has nothing to do."""
    worker = pool.start().add_worker("a", "--threads", 2)
    before = worker.cpu_seconds()
    time.sleep(10)
    return f"{(worker.cpu_seconds() - before) / 10:.1%} of a core"


def many_workers(pool):
    """1,000 worker processes. They share this machine, so it shows no gain in speed."""
    pool.start()
    flags = ["--config", pool.worker_config, *AES, "--threads", 1]
    for number in range(1000):
        worker = pool.spawn([BIN / "rbc-worker", *flags, "--name", number])
        if number % 20 == 19:
            worker.wait_for_log("joined the pool")
    wait_for(lambda: pool.metric("rbc_workers", state="ready") == 1000, "all to be ready")
    load = load_flags(100, 10, "--distance", 1, "--max-distance", 2)
    latency = percentiles(pool.json("load", *load))
    [result] = pool.submit([unmatched(4, "aes256")])
    shared = f"{result['outcome']} by {len(result['workers'])} in {result['elapsed_ms']:.0f} ms"
    return (
        f"distance 1: {latency}; distance 4: {shared}; rbcd {pool.daemon.peak_megabytes():.0f} MB"
    )


BENCHMARKS = [overhead, idle_latency, cancel, reissue, overload, throughput, idle, many_workers]

if __name__ == "__main__":
    for benchmark in BENCHMARKS:
        if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as folder, Pool(Path(folder) / "pool") as made:
                print(f"{benchmark.__name__}: {benchmark.__doc__}\n  {benchmark(made)}", flush=True)
