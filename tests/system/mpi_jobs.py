"""MPI jobs on this machine, for the system tests and the benchmark."""

import os
import signal
import subprocess
from pathlib import Path

from harness import BIN

WORKER = BIN / "rbc-worker-mpi"
MPIRUN = ("mpirun", "--allow-run-as-root", "--oversubscribe")
# A test run that is itself a Slurm job must not look like one to the jobs that it starts.
OUTSIDE_SLURM = ("env", *(f"--unset={name}" for name in os.environ if name.startswith("SLURM_")))


def mpirun(ranks, *options):
    """What goes before a program to run it as a job."""
    return (*OUTSIDE_SLURM, *MPIRUN, "-n", ranks, *options)


class MpiWorker:
    """A job that is a worker of `pool`, with one thread for each rank unless `threads` is None."""

    def __init__(self, pool, ranks, *flags, name="job", threads=1, launch=()):
        settings = ("--config", pool.worker_config, "--name", name, *flags)
        settings += ("--threads", threads) if threads else ()
        self.process = pool.spawn([*mpirun(ranks, *launch), WORKER, *settings])
        self.process.wait_for_log("joined the pool")
        pool.wait_for_state(name, "ready")
        children = subprocess.check_output(["pgrep", "-P", str(self.process.pid)]).split()
        self.pids = sorted(map(int, children), key=_rank_of)
        assert len(self.pids) == ranks

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure is None:
            self.signal(0, signal.SIGTERM)
            assert self.process.wait() == 0, self.process.log()

    def signal(self, rank, number):
        os.kill(self.pids[rank], number)

    def cpu_seconds(self):
        """Of each rank, over all its threads."""
        return [
            sum(int((task / "schedstat").read_text().split()[0]) for task in _tasks(pid)) / 1e9
            for pid in self.pids
        ]

    def searching_processors(self):
        """For each search thread, which runs at a lower priority, where it may run."""
        return [
            os.sched_getaffinity(thread)
            for pid in self.pids
            for thread in (int(task.name) for task in _tasks(pid))
            if os.getpriority(os.PRIO_PROCESS, thread) > os.getpriority(os.PRIO_PROCESS, pid)
        ]


def _tasks(pid):
    return Path(f"/proc/{pid}/task").iterdir()


def _rank_of(pid):
    environment = b"\0" + Path(f"/proc/{pid}/environ").read_bytes()
    return int(environment.split(b"\0OMPI_COMM_WORLD_RANK=")[1].split(b"\0")[0])
