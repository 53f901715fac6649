"""Reads the suite's results, and prints them as tables."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

RESULT = "result.json"
SOLVED = 0.9


@dataclass(frozen=True)
class Task:
    """A row of table.c."""

    name: str
    environment: str
    keys: str
    steps: int
    floor: float
    floor_source: str
    best: float
    best_source: str
    seconds: float
    set: str

    @property
    def files(self) -> list[Path]:
        """What it needs from the build: a plug-in, and any file that a key names."""
        words = [self.environment, *(key.partition("=")[2] for key in self.keys.split())]
        return [Path(word) for word in words if "/" in word]

    def share(self, team_return: float) -> float:
        return (team_return - self.floor) / (self.best - self.floor)


@dataclass(frozen=True)
class Score:
    """One task's runs. One that failed or was cut short counts as the floor, and as not met."""

    task: Task
    returns: list[float]
    met: int
    failed: int
    seconds: float

    @property
    def shares(self) -> list[float]:
        return [self.task.share(value) for value in self.returns] + [0.0] * self.failed

    @property
    def solved(self) -> bool:
        return self.met == len(self.shares) and min(self.shares) >= SOLVED


def read_score(task: Task, out: Path, seeds: list[int] | None = None) -> Score:
    """Of these seeds, or of all that were started."""
    parent = out / task.name
    runs = [parent / f"seed-{seed}" for seed in seeds] if seeds else list(parent.glob("seed-*"))
    results = [json.loads((run / RESULT).read_text()) for run in runs if (run / RESULT).exists()]
    return Score(
        task,
        returns=[result["return"] for result in results],
        met=sum(result["met"] for result in results),
        failed=len(runs) - len(results),
        seconds=sum(result["seconds"] for result in results),
    )


def print_table(rows: list[list[str]], text_columns: set[int]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [
            cell.ljust(width) if index in text_columns else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        print("  ".join(cells).rstrip())


def summarise(scores: list[Score]) -> list[str]:
    """The mean share, the worst seed's and the runs that met their limits. Over several tasks the
    shares are means, with each held within 0 and 1 so that no one task decides them."""

    def over_tasks(shares: list[float]) -> str:
        held = shares if len(shares) == 1 else [min(max(share, 0), 1) for share in shares]
        return f"{fmean(held):.1%}"

    return [
        over_tasks([fmean(score.shares) for score in scores]),
        over_tasks([min(score.shares) for score in scores]),
        f"{sum(score.met for score in scores)}/{sum(len(score.shares) for score in scores)}",
    ]


def count_solved(scores: list[Score]) -> str:
    return f"{sum(score.solved for score in scores)}/{len(scores)}"


def print_scores(scores: list[Score]) -> None:
    rows = [["task", "share", "worst", "met", "return", "best", "CPU s", ""]]
    for score in scores:
        team_return = f"{fmean(score.returns):.6g}" if score.returns else ""
        remark = f"{score.failed} FAILED" if score.failed else "" if score.solved else "*"
        figures = [team_return, f"{score.task.best:.6g}", f"{score.seconds:.1f}"]
        rows.append([score.task.name, *summarise([score]), *figures, remark])
    seconds = f"{sum(score.seconds for score in scores):.1f}"
    rows.append(["total", *summarise(scores), "", "", seconds, f"{count_solved(scores)} solved"])
    print_table(rows, {0, 7})
    print(f"* Not solved: a seed is under {SOLVED:.0%}, or misses a limit.")


def print_comparison(tasks: list[Task], directories: list[Path]) -> None:
    columns = [[read_score(task, directory) for task in tasks] for directory in directories]
    for directory, column in zip(directories, columns, strict=True):
        if not any(score.shares for score in column):
            sys.exit(f"{directory} holds no runs of these tasks")

    def cells(scores: list[Score]) -> list[str]:
        if not scores or not all(score.shares for score in scores):
            return ["|", "", "", "", ""]
        return ["|", *summarise(scores), f"{sum(score.seconds for score in scores):.0f}"]

    rows = [["", *(cell for path in directories for cell in ["|", path.name, "", "", ""])]]
    rows.append(["task", *["|", "share", "worst", "met", "CPU s"] * len(directories)])
    shared = []
    for scores in zip(*columns, strict=True):
        if any(score.shares for score in scores):
            rows.append([scores[0].task.name, *(c for score in scores for c in cells([score]))])
        if all(score.shares for score in scores):
            shared.append(scores)
    totals = [[scores[index] for scores in shared] for index in range(len(directories))]
    rows.append(["total of shared tasks", *(c for scores in totals for c in cells(scores))])
    rows.append(["solved", *(c for s in totals for c in ["|", count_solved(s), "", "", ""])])
    print_table(rows, {0})


def print_tasks(tasks: list[Task]) -> None:
    rows = [["task", "set", "steps", "floor", "from", "best", "from", "environment and keys"]]
    for task in tasks:
        scale = [f"{task.floor:g}", task.floor_source, f"{task.best:g}", task.best_source]
        setting = f"{task.environment} {task.keys}"
        rows.append([task.name, task.set, f"{task.steps:,}", *scale, setting])
    print_table(rows, {0, 1, 4, 6, 7})
