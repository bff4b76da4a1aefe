#!/usr/bin/env python3
"""Prints Markdown tables of the CPU kernels' rates on one thread, beside those of peers.

tests/bench/kernels/compare.py --rbc-validator PATH --hashcat PATH
"""

import argparse
import csv
import os
import re
import resource
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

RATES = Path(__file__).resolve().parents[3] / "build/tests/bin/kernel_rates"
SCHEMES = ["aes256", "chacha20", "speck", "md5", "sha1", "sha256", "sha512", "sha3-256"]
SCHEMES += ["k12", "ml-dsa-44", "ml-kem-768", "lightsaber"]
VALIDATOR_MODES = {"aes256": "aes", "k12": "kang12"} | {
    name: name for name in ("chacha20", "md5", "sha1", "sha256", "sha512", "sha3-256")
}
HASHCAT_MODES = {"md5": 0, "sha1": 100, "sha256": 1400, "sha512": 1700, "sha3-256": 17400}


@dataclass
class Figures:
    """One line of kernel_rates."""

    variant: str
    rate: float
    short_rate: float
    likeliest_rate: float
    prepare_seconds: float
    operations: float
    peak_operations: float
    two_threads: float


def run(*command: object, **variables: str) -> str:
    """Everything that a command prints; its failure ends the benchmark."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, capture_output=True, text=True, env=os.environ | variables)
    except OSError as error:
        sys.exit(f"compare.py: cannot run {words[0]}: {error.strerror}")
    if done.returncode != 0:
        sys.exit(f"compare.py: {' '.join(words)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def our_figures(program: Path, scheme: str) -> list[Figures]:
    rows = csv.DictReader(run(program, scheme).splitlines(), delimiter="\t")
    numbers = [name for name in Figures.__annotations__ if name != "variant"]
    return [Figures(row["variant"], *(float(row[name]) for name in numbers)) for row in rows]


def best_of(rounds: list[Figures]) -> Figures:
    """One variant's fastest round, with the median of each of its ratios."""
    best = max(rounds, key=lambda each: each.rate)
    return replace(
        best,
        short_rate=best.rate * median(each.short_rate / each.rate for each in rounds),
        likeliest_rate=best.rate * median(each.likeliest_rate / each.rate for each in rounds),
        two_threads=median(each.two_threads for each in rounds),
    )


def measure(scheme: str, options: argparse.Namespace) -> tuple[list[Figures], float, float]:
    """Ours, rbc_validator's and hashcat's. They take turns, and each keeps its best round."""
    ours, validator, hashcat = [], [], []
    for _ in range(options.rounds):
        ours.append(our_figures(options.rates, scheme))
        validator.append(validator_rate(options.rbc_validator, scheme))
        hashcat.append(hashcat_rate(options.hashcat, scheme))
    return [best_of(list(each)) for each in zip(*ours, strict=True)], max(validator), max(hashcat)


def validator_rate(program: Path | None, scheme: str) -> float:
    """Seeds per second of CPU time over shell 3, the best of three runs. 0 without the peer."""
    if program is None or scheme not in VALIDATOR_MODES:
        return 0
    rates = []
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        output = run(program, f"--mode={VALIDATOR_MODES[scheme]}", "-rvcaf", "-m3", "-t1")
        seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
        rates.append(int(re.findall(r"Keys searched: (\d+)", output)[0]) / seconds)
    return max(rates)


def hashcat_rate(program: Path | None, scheme: str) -> float:
    """Its own benchmark on one PoCL thread. It goes by the wall clock, so it needs an idle core."""
    if program is None or scheme not in HASHCAT_MODES:
        return 0
    output = run(
        *(program, "-b", "-m", HASHCAT_MODES[scheme], "-D", 1),
        *("--machine-readable", "--quiet", "--force"),
        POCL_MAX_PTHREAD_COUNT="1",
        POCL_CPU_MAX_CU_COUNT="1",
    )
    return float(re.findall(r"^\d+:.*:(\d+)$", output, re.MULTILINE)[0])


def millions(rate: float) -> str:
    return "" if not rate else f"{rate / 1e6:.3g}" if rate < 1e8 else f"{rate / 1e6:.0f}"


def ratio(ours: float, theirs: float) -> str:
    return "" if not theirs else f"{ours / theirs:.2f}x"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
    print()


def peer_row(scheme: str, figures: list[Figures], validator: float, hashcat: float) -> list[str]:
    best = max(figures, key=lambda f: f.rate)
    narrow = max((f for f in figures if not f.variant.startswith("avx512")), key=lambda f: f.rate)
    return [
        scheme,
        f"{millions(best.rate)} ({best.variant})",
        f"{millions(narrow.rate)} ({narrow.variant})",
        millions(validator),
        ratio(best.rate, validator),
        ratio(narrow.rate, validator),
        millions(hashcat),
        ratio(best.rate, hashcat),
    ]


def kernel_row(scheme: str, f: Figures) -> list[str]:
    # The table form of AES works in general registers, which the bound leaves out.
    bounded = f.operations > 0 and (scheme, f.variant) != ("aes256", "baseline")
    return [
        scheme,
        f.variant,
        millions(f.rate),
        f"{f.operations:.0f}" if bounded else "",
        f"{f.rate * f.operations / f.peak_operations:.0%}" if bounded else "",
        f"{f.short_rate / f.rate:.0%}",
        f"{f.likeliest_rate / f.rate:.0%}",
        f"{f.two_threads:.2f}x",
        f"{f.prepare_seconds * 1e6:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("schemes", nargs="*", default=SCHEMES, metavar="SCHEME")
    parser.add_argument("--rates", type=Path, default=RATES, help="the kernel_rates program")
    parser.add_argument("--rbc-validator", type=Path, help="left out if not given")
    parser.add_argument("--hashcat", type=Path, help="left out if not given; needs PoCL")
    parser.add_argument("--rounds", type=int, default=3, help="more on a noisy machine")
    options = parser.parse_args()

    peers, kernels = [], []
    for scheme in options.schemes:
        print(f"measuring {scheme}", file=sys.stderr)
        figures, validator, hashcat = measure(scheme, options)
        peers.append(peer_row(scheme, figures, validator, hashcat))
        kernels += [kernel_row(scheme, f) for f in figures]

    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    variants = ", ".join(sorted({row[1] for row in kernels}))
    print(f"Millions of seeds per second on one thread of {(model or [os.uname().machine])[0]}.")
    print(f"Variants run: {variants}.\n")
    header = ["Scheme", "Fastest", "Without AVX-512", "rbc_validator", "Ratio"]
    print_table([*header, "Ratio without AVX-512", "hashcat", "Ratio"], peers)
    header = ["Scheme", "Variant", "Rate", "Vector operations per seed", "Of the bound"]
    print_table(
        [*header, "Short ranges", "Likeliest first", "Two threads", "Prepare (µs)"], kernels
    )
    print("The bound is the measured rate of independent vector additions over the operations.")
    print("Short ranges hold 32 to 4,096 indices of shells 4 to 8 within 32 positions.")
    print("Likeliest first is the first 200,000 candidates of a device with 3.5% errors.")


if __name__ == "__main__":
    main()
