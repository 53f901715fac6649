#!/usr/bin/env python3
"""Trains the suite's tasks and scores them, or compares earlier results: see docs/suite.md."""

import argparse
import fnmatch
import hashlib
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from scores import RESULT, Task, print_comparison, print_scores, print_tasks, read_score

PROGRAM = Path("tests/suite/task")
LIBRARY = "libe2c.so.1"
SETS = {
    "quick": {"quick"},
    "default": {"quick", "default"},
    "long": {"long"},
    "all": {"quick", "default", "long"},
}


def seed_list(text: str) -> list[int]:
    """`3` is seeds 1 to 3. `4..6` and `2,5` name the seeds."""
    if text.isdigit():
        text = f"1..{text}"
    ranges = [part.split("..") for part in text.split(",") if part]
    seeds = {seed for ends in ranges for seed in range(int(ends[0]), int(ends[-1]) + 1)}
    if not seeds or min(seeds) < 0:
        raise ValueError(text)
    return sorted(seeds)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--set", choices=SETS, help="which tasks to take")
    add("--tasks", default="", help="names or globs; a leading - leaves those out")
    add("--seeds", type=seed_list, default="3", help="a count, or seeds as in 4..6 or 2,5")
    add("--keys", default="", help="more keys for every run, as in 'gamma=0.99 epochs=4'")
    add("--scale", type=float, default=1.0, help="multiplies every budget")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="runs at once")
    add("--out", type=Path, default=Path("runs/suite"), help="where the results go")
    add("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    add("--library", type=Path, help=f"another {LIBRARY}, or its directory")
    add("--compare", type=Path, nargs="+", metavar="DIR", help="print results; train nothing")
    add("--list", action="store_true", help="print the tasks and their scales; train nothing")
    arguments = parser.parse_args()
    if arguments.jobs < 1 or not 0 < arguments.scale < math.inf:
        parser.error("--jobs and --scale must be above 0")
    return arguments


def read_tasks(build: Path) -> list[Task]:
    if not (build / PROGRAM).exists():
        sys.exit(f"{build / PROGRAM} is missing: run `make suite-programs`")
    rows = subprocess.check_output([build.resolve() / PROGRAM, "list"], text=True)
    return [Task(**json.loads(row)) for row in rows.splitlines()]


def choose_tasks(tasks: list[Task], chosen_set: str, words: str) -> list[Task]:
    """A glob looks within the set, and a whole name finds its task in any."""
    within = {task.name for task in tasks if task.set in SETS[chosen_set]}
    wanted: set[str] = set()
    unwanted: set[str] = set()
    for word in words.replace(",", " ").split():
        pattern = word.removeprefix("-")
        found = {task.name for task in tasks if task.name == pattern}
        found |= set(fnmatch.filter(within, pattern))
        if not found:
            sys.exit(f"no task of the {chosen_set} set matches {pattern}: see --list")
        (wanted if word == pattern else unwanted).update(found)
    return [task for task in tasks if task.name in (wanted or within) - unwanted]


def find_library(given: Path | None, build: Path) -> Path:
    if given:
        candidates = [given / LIBRARY, given]
    else:
        searched = filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
        candidates = [Path(directory) / LIBRARY for directory in [*searched, str(build)]]
    for candidate in candidates:
        if candidate.is_file():
            return candidate
    sys.exit(f"there is no {LIBRARY} at {given or build}")


def take_snapshot(snapshot: Path, build: Path, library: Path, tasks: list[Task]) -> None:
    """Runs use copies, so that a rebuild in the meantime cannot mix two versions."""
    shutil.copy(library, snapshot / LIBRARY)
    for name in {PROGRAM, *(path for task in tasks for path in task.files)}:
        if not (build / name).exists():
            sys.exit(f"{build / name} is missing: run `make suite-programs suite-mujoco`")
        (snapshot / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(build / name, snapshot / name)


def prepare_directory(task: Task, snapshot: Path, arguments: argparse.Namespace) -> None:
    """Keeps a task's earlier runs only if the same code and settings made them."""
    code = [LIBRARY, str(PROGRAM), *map(str, task.files)]
    digests = {name: hashlib.sha256((snapshot / name).read_bytes()).hexdigest() for name in code}
    settings = json.dumps({"keys": arguments.keys, "scale": arguments.scale, "code": digests})
    stamp = arguments.out / task.name / "settings.json"
    stamp.parent.mkdir(parents=True, exist_ok=True)
    if stamp.exists() and stamp.read_text() != settings:
        for stale in stamp.parent.glob("seed-*"):
            shutil.rmtree(stale)
    stamp.write_text(settings)


def run(task: Task, seed: int, snapshot: Path, arguments: argparse.Namespace) -> str:
    """Trains one seed, unless that is done already, and says how it went."""
    directory = arguments.out.resolve() / task.name / f"seed-{seed}"
    if not (directory / RESULT).exists():
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        words = ["train", task.name, directory, str(seed), str(arguments.scale), arguments.keys]
        search = ":".join(filter(None, [str(snapshot), os.environ.get("LD_LIBRARY_PATH")]))
        done = subprocess.run(
            [snapshot / PROGRAM, *words],
            cwd=snapshot,
            env=os.environ | {"LD_LIBRARY_PATH": search, "OPENBLAS_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
        )
        (directory / "output.txt").write_text(done.stderr + done.stdout)
        if done.returncode != 0:
            return f"FAILED with status {done.returncode}: {done.stderr.strip()}"
        (directory / RESULT).write_text(done.stdout.splitlines()[-1] + "\n")
    result = json.loads((directory / RESULT).read_text())
    verdict = "" if result["met"] else ", NOT MET"
    return f"{task.share(result['return']):.0%}{verdict}, {result['seconds']:.1f} s"


def run_all(tasks: list[Task], arguments: argparse.Namespace) -> None:
    library = find_library(arguments.library, arguments.build)
    longest_first = sorted(tasks, key=lambda task: -task.seconds)
    with tempfile.TemporaryDirectory(dir=arguments.build.resolve(), prefix="suite-") as name:
        snapshot = Path(name)
        take_snapshot(snapshot, arguments.build, library, tasks)
        for task in tasks:
            prepare_directory(task, snapshot, arguments)
        pool = ThreadPoolExecutor(arguments.jobs)
        try:
            runs = {
                pool.submit(run, task, seed, snapshot, arguments): f"{task.name} seed {seed}"
                for task in longest_first
                for seed in arguments.seeds
            }
            for count, done in enumerate(as_completed(runs), 1):
                print(f"[{count}/{len(runs)}] {runs[done]}: {done.result()}", file=sys.stderr)
        finally:
            pool.shutdown(cancel_futures=True)


def main() -> int:
    arguments = parse_arguments()
    chosen_set = arguments.set or ("all" if arguments.compare or arguments.list else "default")
    tasks = choose_tasks(read_tasks(arguments.build), chosen_set, arguments.tasks)
    if not tasks:
        sys.exit("no task is left to run")
    if arguments.list:
        print_tasks(tasks)
    elif arguments.compare:
        print_comparison(tasks, arguments.compare)
    else:
        run_all(tasks, arguments)
        scores = [read_score(task, arguments.out, arguments.seeds) for task in tasks]
        print_scores(scores)
        return int(any(score.failed for score in scores))
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command goes on from the runs that are complete.")
