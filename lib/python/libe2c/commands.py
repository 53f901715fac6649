"""What the `e2c` program does, as functions."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from . import native
from .job import Job, PathLike, run
from .keys import Config, Limits, keys_of_limits
from .policy import Policy
from .progress import Progress
from .recipe import Costs, Recipe, Teacher

Task = Callable[..., Any] | PathLike
"""A function that makes an environment, the name of a bundled task, or the path of a plug-in."""

Keys = Mapping[str, object]


@dataclass(frozen=True, repr=False)
class Result:
    """A verdict. `data` is what result.json holds; of several conditions, the worst leads."""

    text: str
    data: dict[str, Any]
    directory: Path | None

    @property
    def met(self) -> bool:
        """Whether every limit is confirmed, or none is set."""
        return bool(self.data["met"])

    @property
    def outcome(self) -> Literal["met", "over", "not confirmed"]:
        return self.data["outcome"]  # type: ignore[no-any-return]

    @property
    def mean_return(self) -> float:
        return float(self.data["return"])

    @property
    def costs(self) -> dict[str, float]:
        return dict(self.data["costs"])

    @property
    def limits(self) -> dict[str, dict[str, Any]]:
        """How each limit fared, by its name. That of one agent is called NAME[AGENT]."""
        return {each["name"]: each for each in self.data["constraints"] + self.data["measures"]}

    def __repr__(self) -> str:
        return self.text.rstrip()


@dataclass(frozen=True, repr=False)
class Check:
    """The faults of an environment, and how a random policy does on it."""

    text: str
    faults: list[str]
    metrics: dict[str, float | None]

    def __repr__(self) -> str:
        return self.text.rstrip()


def task_of(
    task: Task, workers: int, costs: Costs | None, teacher: Teacher | bool | None, *others: Any
) -> PathLike | Recipe:
    options: tuple[Any, ...] = (costs, teacher if callable(teacher) else None, *others)
    if workers < 0:
        raise ValueError(f"workers is {workers}, but must be at least 0")
    if callable(task):
        return Recipe(task, *options)
    if not isinstance(task, str | os.PathLike):
        raise TypeError(
            f"expected a function that makes an environment, not a {type(task).__name__}: many "
            "copies are needed, so pass something like `lambda: gymnasium.make(...)`"
        )
    if workers or Recipe(print, *options) != Recipe(print):
        raise TypeError(f"{task} is written in C: it takes keys, such as `threads`, and no options")
    return task if isinstance(task, str) else os.path.abspath(task)


def gather_keys(
    task: PathLike | Recipe, limits: Limits | None, *others: Keys | None
) -> dict[str, object]:
    keys = keys_of_limits(limits or {}) | (task.keys() if isinstance(task, Recipe) else {})
    for key, value in (item for each in others for item in (each or {}).items()):
        if key in keys:
            raise ValueError(f"the key `{key}` is given twice")
        keys[key] = value
    return keys


def path_of(policy: PathLike | Policy) -> PathLike:
    return policy.path if isinstance(policy, Policy) else policy


def train(
    make_env: Task,
    *,
    out: PathLike | None = None,
    resume: bool = False,
    start: PathLike | Policy | None = None,
    limits: Limits | None = None,
    keys: Keys | None = None,
    workers: int = 0,
    progress: bool | Callable[[Progress], object] = True,
    costs: Costs | None = None,
    teacher: Teacher | bool | None = None,
    state: bool = True,
    max_steps: int | None = None,
    max_entities: int = Recipe.max_entities,
    safety_filter: str | None = None,
    **plain_keys: object,
) -> Result:
    """Trains a policy, tests it against its limits, and writes the run and its report in `out`.

    Any other keyword is a key of the library, such as `steps`, `seed` or `limit`; those with a
    point go in `keys`. `make_env` is given each `env.NAME` as the argument NAME. `start` is a
    policy to start from. Ctrl-C saves the run and raises Interrupted, and `resume` goes on."""
    task = task_of(make_env, workers, costs, teacher, state, max_steps, max_entities, safety_filter)
    all_keys = gather_keys(task, limits, keys, plain_keys)
    if teacher is not None:
        all_keys.setdefault("teacher", bool(teacher))
    policy = None if start is None else path_of(start)
    flags = native.JOB_RESUME * resume
    return Result(
        *run(Job(native.JOB_TRAIN, task, all_keys, {}, out, policy, flags, workers, progress))
    )


def evaluate(
    policy: PathLike | Policy,
    make_env: Task,
    *,
    conditions: Mapping[str, Sequence[object]] | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    record: bool = False,
    limits: Limits | None = None,
    keys: Keys | None = None,
    workers: int = 0,
    progress: bool | Callable[[Progress], object] = True,
    costs: Costs | None = None,
    teacher: Teacher | bool | None = None,
    state: bool = True,
    max_steps: int | None = None,
    max_entities: int = Recipe.max_entities,
    safety_filter: str | None = None,
    **plain_keys: object,
) -> Result:
    """Tests a policy against its own limits, for each combination of the `conditions`' values.

    With no keys it repeats the policy's own test. `record` keeps the verdicts in its file. A
    `teacher` is tested beside the policy, or alone if the policy is the word "teacher"."""
    task = task_of(make_env, workers, costs, teacher, state, max_steps, max_entities, safety_filter)
    all_keys = gather_keys(task, limits, keys, plain_keys)
    if teacher is not None and policy != "teacher":
        all_keys.setdefault("teacher", bool(teacher))
    flags = native.JOB_RESUME * resume | native.JOB_RECORD * record
    job = Job(
        native.JOB_EVALUATE,
        task,
        all_keys,
        conditions or {},
        out,
        path_of(policy),
        flags,
        workers,
        progress,
    )
    return Result(*run(job))


def check(
    make_env: Task,
    *,
    limits: Limits | None = None,
    keys: Keys | None = None,
    costs: Costs | None = None,
    teacher: Teacher | None = None,
    state: bool = True,
    max_steps: int | None = None,
    max_entities: int = Recipe.max_entities,
    safety_filter: str | None = None,
    **plain_keys: object,
) -> Check:
    """Plays random actions to find faults, such as a seed that does not repeat an episode."""
    task = task_of(make_env, 0, costs, teacher, state, max_steps, max_entities, safety_filter)
    text, data, _ = run(Job(native.JOB_CHECK, task, gather_keys(task, limits, keys, plain_keys)))
    return Check(text, data["faults"], data["metrics"])


def report(directory: PathLike) -> Path:
    """Writes the page on a run, or one that compares all runs and evaluations below a directory."""
    config = Config()
    native.library.e2c_report_write(native.encode(directory), config.handle)
    return Path(directory, "report.html")
