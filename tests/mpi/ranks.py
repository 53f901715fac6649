"""Starts ranks on this host, over shared memory and the loopback interface alone."""

import json
import os
import subprocess
from pathlib import Path

BUILD = Path(os.environ.get("E2C_BUILD", Path(__file__).parents[2] / "build"))
HOST = BUILD / "tests/mpi/host"
PLUGIN = BUILD / "tests/mpi/plugin.so"

MPIRUN = [
    *("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"),
    *("--mca", "plm", "isolated", "--mca", "oob_tcp_if_include", "lo"),
    *("--mca", "pml", "ob1", "--mca", "btl", "self,vader"),
    *("--mca", "btl_vader_single_copy_mechanism", "none"),  # Containers forbid the others.
    *("--mca", "mpi_yield_when_idle", "1"),
    *("--timeout", "300"),  # Only to end a hang.
]


def launch(command, count, last_rank_env=()):
    """Runs `count` ranks. The last one also gets the NAME=VALUE pairs in its environment."""
    ranks = ["-n", 1, "env", *last_rank_env, *command]
    if count > 1:
        ranks = ["-n", count - 1, *command, ":", *ranks]
    words = [str(word) for word in MPIRUN + ranks]
    done = subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert "time limit" not in done.stdout + done.stderr, "the ranks hung"
    return done


def train(task, prefix, count, settings):
    """Each rank's report from host.c, in order."""
    done = launch([HOST, task, prefix, "threads=1", *settings.split()], count)
    assert done.returncode == 0, done.stderr
    return sorted(map(json.loads, done.stdout.splitlines()), key=lambda report: report["rank"])
