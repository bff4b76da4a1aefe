"""The MPI worker and its benchmark under mpirun. tests/workers/mpi tests the ranks' shares."""

import json
import os
import signal
import time
from math import comb

import pytest
from harness import ROOT, from_lines, rbc, run, wait_for
from mpi_jobs import OUTSIDE_SLURM, WORKER, MpiWorker, mpirun
from planting import assert_answers, planted, planted_at, shared_requests, unmatched

pytestmark = pytest.mark.skipif(not WORKER.exists(), reason="the build left MPI out")

SHA1 = ("--schemes", "sha1")
STRATEGIES = ["probe", "allreduce", "none"]


def ball(distance, bits=256):
    return sum(comb(bits, shell) for shell in range(distance + 1))


def assert_found(pool, cases):
    results = pool.submit([request for request, _ in cases])
    assert [result.get("seed") for result in results] == [seed for _, seed in cases]


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_answers_and_counts_are_exact(pool, ranks, strategy):
    with MpiWorker(pool.start(), ranks, *SHA1, "--exit-strategy", strategy):
        worker = pool.workers()["job"]
        assert worker["backend"] == "mpi"
        assert worker["hardware"].startswith(f"{ranks} rank")
        assert_found(pool, [planted_at(shell, index) for shell in range(4) for index in (0, -1)])
        sizes = [(0, 256), (3, 3), (3, 256), (4, 90)]
        results = pool.submit([unmatched(distance) | {"bits": bits} for distance, bits in sizes])
        assert [(result["outcome"], result["candidates"]) for result in results] == [
            ("exhausted", ball(*size)) for size in sizes
        ]
        # The deadline's cancel ends a search that would take days.
        assert pool.submit([unmatched(7, deadline="100ms")])[0]["outcome"] == "deadline_missed"
        wait_for(lambda: pool.workers()["job"]["leases"] == 0, "the leases to end")
    assert pool.workers() == {}


@pytest.mark.parametrize("name", ["classical", "lattice", "sram"])
def test_agrees_with_outside_answers(pool, name):
    batch, expected = shared_requests(name)
    requests = [request | {"deadline": "200s"} for request in from_lines(batch.read_text())]
    with MpiWorker(pool.start(), 2):
        assert_answers(pool.submit(requests), expected)


def test_carries_every_input_and_a_likelihood_order_over_tcp(pool):
    tcp = ("--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo")
    shaky = range(3, 256, 8)
    chances = [0.3 if bit in shaky else 1e-6 for bit in range(256)]
    cases = [planted_at(3, 1_500_000, scheme) for scheme in ("aes256", "chacha20")]
    cases += [planted(shaky[-7:], "sha256", b"salt", flip_probabilities=chances)]
    with MpiWorker(pool.start(), 3, "--schemes", "aes256,chacha20,sha256", launch=tcp):
        assert_found(pool, cases)


@pytest.mark.parametrize(
    ("ranks", "strategy", "victim"), [(1, "none", 0), (2, "probe", 0), (5, "allreduce", 3)]
)
def test_a_killed_rank_costs_no_answer(pool, ranks, strategy, victim):
    pool.start()
    job = MpiWorker(pool, ranks, *SHA1, "--pace", "300k", "--exit-strategy", strategy)
    request, seed = planted_at(3, 2_000_000, exhaustive=True, deadline="200s")
    client = pool.submit_in_background(request)
    wait_for(lambda: pool.workers()["job"]["candidates"] > 100_000, "the job to search")
    job.signal(victim, signal.SIGKILL)
    pool.add_worker("cpu", *SHA1)
    [result] = client.results()
    assert (result["seed"], result["candidates"]) == (seed, ball(3))
    assert {worker["name"] for worker in result["workers"]} == {"job", "cpu"}
    assert job.process.wait() != 0


def test_the_job_goes_on_without_a_frozen_rank(pool):
    with MpiWorker(pool.start(), 2, *SHA1) as job:
        job.signal(1, signal.SIGSTOP)
        [result] = pool.submit([unmatched(4, deadline="100s") | {"bits": 150}])
        job.signal(1, signal.SIGCONT)
        assert (result["outcome"], result["candidates"]) == ("exhausted", ball(4, 150))
        assert "rank 1 does not answer" in job.process.log()


def test_cpu_mpi_and_apu_workers_share_a_shell_in_proportion_to_their_rates(pool):
    paces = {"cpu": 3e5, "mpi": 2e5, "apu": 1e5}
    pool.start()
    for backend in ("cpu", "apu"):
        pool.add_worker(backend, *SHA1, "--backend", backend, "--pace", paces[backend])
    with MpiWorker(pool, 2, *SHA1, "--pace", paces["mpi"], name="mpi"):
        assert pool.workers()["mpi"]["paced"]
        [result] = pool.submit([unmatched(4) | {"bits": 80}])
    assert (result["outcome"], result["candidates"]) == ("exhausted", ball(4, 80))
    shares = {w["name"]: w["candidates"] / result["candidates"] for w in result["workers"]}
    assert shares == pytest.approx({name: pace / 6e5 for name, pace in paces.items()}, rel=0.1)


@pytest.mark.parametrize("strategy", STRATEGIES[:2])
def test_idle_ranks_sleep(pool, strategy):
    with MpiWorker(pool.start(), 2, *SHA1, "--exit-strategy", strategy) as job:
        before = job.cpu_seconds()
        time.sleep(1)
        # A rank that waited inside MPI would take most of a core. The benchmark has the figure.
        assert all(now - then < 0.1 for now, then in zip(job.cpu_seconds(), before, strict=True))


@pytest.mark.parametrize("binding", [(), ("--bind-to", "none")])
@pytest.mark.parametrize("ranks", [1, 2])
def test_ranks_divide_the_node_among_them(pool, ranks, binding):
    processors = os.sched_getaffinity(0)
    if len(processors) < ranks:
        pytest.skip("it needs a processor for each rank")
    with MpiWorker(pool.start(), ranks, *SHA1, threads=None, launch=binding) as job:
        places = job.searching_processors()
    assert sum(map(len, places)) == len(processors)
    assert set().union(*places) == processors


def test_a_binding_that_was_asked_for_stays(pool):
    with MpiWorker(pool.start(), 1, *SHA1, threads=2, launch=("--bind-to", "hwthread")) as job:
        assert len(set().union(*job.searching_processors())) == 1
        assert "more search threads than processors" in job.process.log()


def start_job(pool, *flags, variables=()):
    command = [*mpirun(2), "env", *variables, WORKER, "--config", pool.worker_config]
    return pool.spawn([*command, "--name", "job", "--threads", 1, *SHA1, *flags])


def test_leaves_at_its_walltime_and_loses_nothing(pool):
    pool.start()
    request, seed = planted_at(3, -1, deadline="200s")
    job = start_job(pool, "--walltime", "8s", "--pace", "100k")
    job.wait_for_log("joined the pool")
    client = pool.submit_in_background(request)
    assert job.wait() == 0
    assert "left the pool" in job.log()
    pool.add_worker("cpu", *SHA1)
    assert client.results()[0]["seed"] == seed


def test_leaves_at_the_end_that_slurm_names(pool):
    end = f"SLURM_JOB_END_TIME={int(time.time()) + 2}"
    job = start_job(pool.start(), "--walltime", "1h", variables=[end])
    assert job.wait() == 0
    assert "left the pool" in job.log()


@pytest.mark.parametrize(
    ("answer", "logged"),
    [("0:42", "42.0 s"), ("2-03:30:00", "51.5 h"), ("INVALID", "give --walltime")],
)
def test_asks_squeue_for_the_time_left(pool, tmp_path, answer, logged):
    squeue = tmp_path / "squeue"
    squeue.write_text(f'#!/bin/sh\n[ "$3" = --jobs=77 ] && echo {answer}\n')
    squeue.chmod(0o755)
    variables = ["SLURM_JOB_ID=77", f"PATH={tmp_path}:{os.environ['PATH']}"]
    job = start_job(pool.start(), variables=variables)
    job.wait_for_log("joined the pool")
    assert logged in job.log()


def test_the_batch_script_joins_and_leaves_when_cancelled(pool):
    variables = [f"RBC_WORKER_MPI={WORKER}", "SLURM_JOB_ID=77", "SLURM_JOB_END_TIME=4000000000"]
    variables += ["OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"]
    script = ROOT / "config" / "slurm" / "rbc-worker.sbatch"
    job = pool.start().spawn(
        [*OUTSIDE_SLURM, *variables, "bash", script, pool.worker_config, *SHA1]
    )
    pool.wait_for_state("slurm-77", "ready")
    job.signal(signal.SIGTERM)
    job.wait()
    wait_for(lambda: not pool.workers(), "the job to leave")


def test_only_rank_0_reads_arguments_and_files(pool):
    first = [*mpirun(1), WORKER, "--config", pool.start().worker_config, "--threads", 1, *SHA1]
    job = pool.spawn([*first, ":", "-n", 2, WORKER, "--config", "/nowhere/worker.yaml"])
    job.wait_for_log("3 ranks on 1 node, each with 1 thread")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--exit-strategy", "prob"), 'did you mean "probe"'),
        (("--poll-interval", "1s"), "from 10us to 50ms"),
        (("--kernel", "abacus"), 'no kernel "abacus"'),
    ],
)
def test_bad_input_is_told_once_and_ends_the_job(pool, flags, message):
    done = run(WORKER, "--config", pool.worker_config, *flags, prefix=mpirun(3), status=2)
    assert done.stderr.count(message) == 1


def test_help_needs_no_launcher():
    assert "--exit-strategy" in run(WORKER, "--help", status=0).stdout


def test_the_benchmark_compares_and_writes_a_profile(tmp_path):
    profile = tmp_path / "cluster.yaml"
    flags = ("--threads", 1, "--candidates", 2_000_000, "--repeats", 1, "--poll-interval", "1ms")
    flags += ("--profile", profile, "--profile-schemes", "aes256", "--json")
    rows = json.loads(run("rbc-bench-mpi", *flags, prefix=mpirun(3), status=0).stdout)["results"]
    assert [(row["exit_strategy"], row["ranks"]) for row in rows] == [
        (strategy, ranks) for strategy in STRATEGIES for ranks in (1, 2, 3)
    ]
    alone = {row["exit_strategy"]: row["time_ms"] for row in rows if row["ranks"] == 1}
    for row in rows:
        speed_up = alone[row["exit_strategy"]] / row["time_ms"]
        assert row["efficiency"] == pytest.approx(speed_up / row["ranks"], rel=1e-3)
        assert (row["stop_ms"] is None) == (row["exit_strategy"] == "none")
    plan = rbc("plan", "--profile", profile, "--scheme", "aes256", "--deadline", "1h", status=0)
    assert "3 ranks on 1 node" in plan.stdout
