"""Paced workers. Their paces are far below what a busy host can do, so they are still held."""

from math import comb

import pytest
from harness import rbc, search
from planting import planted_at, unmatched


@pytest.mark.parametrize("backend", ["cpu", "apu", "reference"])
def test_a_paced_search_is_right_and_no_faster_than_its_pace(backend):
    request, seed = planted_at(2, -1)
    [result] = search([request], "--backend", backend, "--threads", 1, "--pace", "200k/s")
    assert (result["outcome"], result["seed"]) == ("found", seed)
    assert result["elapsed_ms"] >= comb(256, 2) / 200


@pytest.mark.parametrize("pace", ["0", "-5", "fast", "999/s", "1e16"])
def test_a_pace_that_cannot_be_held_is_refused(pace):
    assert "--pace" in rbc("bench", f"--pace={pace}", status=2).stderr


def test_status_and_metrics_mark_only_the_paced_worker(pool):
    pool.start()
    pool.add_worker("free", "--backend", "apu")
    pool.worker_config.write_text(pool.worker_config.read_text() + "pace: 1M/s\n")
    pool.add_worker("held", "--backend", "apu")
    workers = pool.workers()
    assert (workers["free"]["paced"], workers["held"]["paced"]) == (False, True)
    assert pool.rbc("status", status=0).stdout.count("(paced)") == 1
    marked = [line for line in pool.http("/metrics")[1].splitlines() if 'paced="true"' in line]
    assert marked
    assert all('"held"' in line for line in marked)


def test_unlike_workers_share_a_shell_in_proportion_to_their_paces(pool):
    pool.worker_config.write_text(pool.worker_config.read_text() + "schemes: [sha1]\n")
    pool.start()
    paces = {"cpu": 3e5, "apu": 2e5, "reference": 1e5}
    for backend, pace in paces.items():
        pool.add_worker(backend, "--backend", backend, "--pace", pace)
    [result] = pool.submit([unmatched(4) | {"bits": 80}])
    assert result["outcome"] == "exhausted"
    shares = {w["name"]: w["candidates"] / result["candidates"] for w in result["workers"]}
    assert shares == pytest.approx({name: pace / 6e5 for name, pace in paces.items()}, rel=0.1)
    learned = {name: w["schemes"][0]["candidates_per_second"] for name, w in pool.workers().items()}
    assert learned == pytest.approx(paces, rel=0.3)
