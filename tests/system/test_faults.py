"""Workers that die, freeze or lie, networks that split, and a daemon that restarts."""

import os
import signal
import socket
import subprocess

import pytest
from harness import Pool, wait_for
from planting import planted, planted_at, unmatched
from raw_wire import FakeWorker

SHA1 = ("--schemes", "sha1")
# At this pace two workers take about two seconds for distance 3.
SLOW = (*SHA1, "--pace", "700k")
UP_TO_3 = 2_796_417


def lose_b_in_mid_search(pool, lose):
    request, seed = planted_at(3, 2_000_000, exhaustive=True, id="long", deadline="100s")
    before = pool.workers()["b"]["candidates"]
    client = pool.submit_in_background(request)
    wait_for(lambda: pool.workers()["b"]["candidates"] > before + 100_000, "b to search")
    lose()
    [result] = client.results()
    assert (result["outcome"], result["seed"], result["candidates"]) == ("found", seed, UP_TO_3)
    leases = pool.json("explain", "long")["leases"]
    assert any(lease["worker"] == "a" and lease["reissue"] for lease in leases)


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.parametrize("cancel_channel", ["open", "cut"])
def test_a_lost_workers_ranges_are_searched_again(pool, fault, cancel_channel):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if cancel_channel == "cut":
            settings = pool.worker_config.read_text()
            cut = f"daemon:\n  cancel_port: {deaf.getsockname()[1]}\n"
            pool.worker_config.write_text(settings.replace("daemon:\n", cut))
        pool.start().add_worker("a", *SLOW)
        b = pool.add_worker("b", *SLOW)
        lose_b_in_mid_search(pool, lambda: b.signal(fault))
        if fault == signal.SIGSTOP:
            b.signal(signal.SIGCONT)
            pool.wait_for_state("b", "ready")
            # Both stop after a hit, although they could go on for hours.
            request, seed = planted_at(3, 300_000, max_distance=5)
            assert pool.submit([request])[0]["seed"] == seed
            wait_for(lambda: not any(w["leases"] for w in pool.workers().values()), "a stop")


def test_the_seed_in_a_frozen_workers_lease_is_found_by_another(pool):
    pool.start().add_worker("a", *SHA1)
    b = pool.add_worker("b", *SHA1)
    pool.rbc("drain", "a", status=0)
    b.signal(signal.SIGSTOP)
    request, seed = planted([200])
    client = pool.submit_in_background(request)
    pool.wait_for_requests(1)
    pool.rbc("resume", "a", status=0)
    [result] = client.results()
    assert (result["seed"], [w["name"] for w in result["workers"] if w["candidates"]]) == (
        seed,
        ["a"],
    )


@pytest.fixture
def two_hosts():
    """Two network namespaces of this test's own, joined by a link named `wire`."""
    names = [f"rbc-{os.getpid()}-{side}" for side in "ab"]
    made = []
    try:
        for name in names:
            if subprocess.run(["ip", "netns", "add", name], capture_output=True).returncode != 0:
                pytest.skip("making network namespaces needs root")
            made.append(name)
        veth = ["type", "veth", "peer", "name", "wire", "netns", names[1]]
        subprocess.run(["ip", "-n", names[0], "link", "add", "wire", *veth], check=True)
        for number, name in enumerate(names, start=1):
            for step in (
                f"addr add 192.0.2.{number}/24 dev wire",
                "link set wire up",
                "link set lo up",
            ):
                subprocess.run(["ip", "-n", name, *step.split()], check=True)
        yield [["ip", "netns", "exec", name] for name in names]
    finally:
        for name in made:
            subprocess.run(["ip", "netns", "delete", name], check=True)


def test_a_partition(two_hosts, tmp_path):
    here, there = two_hosts

    def set_link(state):
        subprocess.run([*there, "ip", "link", "set", "wire", state], check=True)

    with Pool(tmp_path / "pool", "--address", "192.0.2.1") as pool:
        pool.prefix = here
        pool.start().add_worker("a", *SLOW, prefix=here)
        pool.add_worker("b", *SLOW, config=pool.keygen("far", "worker"), prefix=there)
        lose_b_in_mid_search(pool, lambda: set_link("down"))
        wait_for(lambda: "b" not in pool.workers(), "b to be given up")
        set_link("up")
        pool.wait_for_state("b", "ready")


@pytest.mark.parametrize("conduct", ["blind", "liar"])
def test_a_worker_that_fails_its_planted_search_gets_no_work(pool, conduct):
    pool.start()
    with FakeWorker(pool, "bad", conduct) as bad:
        pool.wait_for_state("bad", "quarantined")
        grants = bad.grants
        pool.add_worker("a", *SHA1)
        request, seed = planted([1, 2])
        assert pool.submit([request])[0]["seed"] == seed
        assert (bad.grants, pool.metric("rbc_quarantines_total")) == (grants, 1)
        assert pool.workers()["bad"]["reason"]

        bad.conduct = "honest"
        pool.rbc("resume", "bad", status=0)
        pool.wait_for_state("bad", "ready")


def test_a_false_hit_is_never_an_answer(pool):
    pool.start("scheduler: {probe_interval: 24h}")
    with FakeWorker(pool, "bad") as bad:
        pool.wait_for_state("bad", "ready")
        bad.conduct = "liar"
        request, seed = planted([100, 101])
        client = pool.submit_in_background(request)
        pool.wait_for_state("bad", "quarantined")
        pool.add_worker("a", *SHA1)
        assert client.results()[0]["seed"] == seed


def test_a_worker_that_goes_blind_in_service_is_caught_and_its_ranges_searched_again(pool):
    pool.start("scheduler: {probe_interval: 1s}")
    with FakeWorker(pool, "bad") as bad:
        pool.wait_for_state("bad", "ready")
        bad.conduct = "blind"
        request, seed = planted([7], max_distance=8, deadline="200s")
        client = pool.submit_in_background(request)
        pool.wait_for_state("bad", "quarantined")
        pool.add_worker("a", *SHA1)
        assert client.results()[0]["seed"] == seed


def test_heartbeats_alone_do_not_keep_a_lease(pool):
    pool.start("scheduler: {probe_interval: 24h}")
    with FakeWorker(pool, "stuck") as stuck:
        pool.wait_for_state("stuck", "ready")
        stuck.conduct = "mute"
        request, seed = planted([3])
        client = pool.submit_in_background(request)
        pool.wait_for_state("stuck", "stalled")
        pool.add_worker("a", *SHA1)
        assert client.results()[0]["seed"] == seed


def test_repeated_reports_count_once(pool):
    pool.start("scheduler: {stall_timeout: 30s}")
    with FakeWorker(pool, "twice", "echo"):
        pool.wait_for_state("twice", "ready")
        [result] = pool.submit([unmatched(2)])
    assert (result["outcome"], result["candidates"]) == ("exhausted", 32897)


def test_workers_and_clients_outlive_the_daemon(pool):
    pool.start().add_worker("a", *SLOW)
    request, seed = planted_at(3, 1_000_000, deadline="100s")
    client = pool.submit_in_background(request)
    pool.wait_for_requests(1)
    pool.daemon.signal(signal.SIGKILL)
    pool.daemon.wait()
    pool.start()
    assert client.results()[0]["seed"] == seed


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_client_does_not_wait_for_a_daemon_past_its_deadline(pool, fault):
    client = pool.start().submit_in_background(unmatched(1, deadline="3s"))
    pool.wait_for_requests(1)
    pool.daemon.signal(fault)
    [result] = client.results()
    assert result["outcome"] == "deadline_missed"
    assert "daemon" in result["reason"]
