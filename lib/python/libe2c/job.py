"""Runs one job of the library, and carries signals and exceptions around its C frames."""

import json
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from ctypes import byref, c_char_p, c_void_p
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import native
from .host import Host
from .keys import Config, argument_as_text, as_text, names_agents
from .native import add_note, array, encode, library
from .policy import Policy
from .progress import Progress, ProgressBar
from .recipe import Recipe

PathLike = str | os.PathLike[str]

# A process loads a plug-in for good. This is the time of each one's file by then.
plugin_times: dict[Path, int] = {}


class Interrupted(KeyboardInterrupt):
    """Ctrl-C has stopped a job. If it has a `directory`, it is saved there."""

    directory: Path | None = None


@dataclass
class Job:
    kind: int
    task: PathLike | Recipe
    keys: Mapping[str, object]
    conditions: Mapping[str, Sequence[object]] = field(default_factory=dict)
    directory: PathLike | None = None
    policy: PathLike | None = None
    flags: int = 0
    workers: int = 0
    progress: bool | Callable[[Progress], object] = False

    def text_of(self, key: str, value: object, host: Host | None) -> str:
        if isinstance(self.task, Recipe) and key.startswith("env."):
            self.task.check_spelling(key.removeprefix("env."))
            return argument_as_text(key, value)
        text = as_text(key, value)
        return host.found.name_agents(text) if host and names_agents(key) else text

    def earlier_policy(self) -> Policy | None:
        """The one whose keys the job will recall. The library says what is wrong with its file."""
        resumes = self.kind == native.JOB_TRAIN and self.flags & native.JOB_RESUME
        for path in filter(None, [self.directory if resumes else None, self.policy]):
            with suppress(native.Error):
                return Policy(path)
        return None

    def list_of(self, key: str, host: Host | None) -> bytes:
        values = self.conditions[key]
        if isinstance(values, str) or len(values) == 0:
            raise TypeError(f"the condition `{key}` needs a list of values")
        texts = [self.text_of(key, value, host) for value in values]
        if any("," in text for text in texts):
            raise ValueError(f"a value of the condition `{key}` holds a comma, which divides them")
        return encode(f"{key}={','.join(texts)}")


class Relay:
    """What has come up in callbacks and signal handlers, which cannot raise through C."""

    def __init__(self, host: Host | None, show: Callable[[Progress], object] | None) -> None:
        self.host, self.show = host, show
        self.error: BaseException | None = None
        self.signal = 0

    def create_env(self, place: int, config: int, _user: object) -> int:
        try:
            assert self.host
            self.host.create_env(place, config)
        except native.Error as error:  # The library adds where it arose.
            library.e2c_fail(str(error).encode())
            return error.status or native.ERROR_CALLBACK
        except BaseException as error:
            self.error = error
            return int(library.e2c_fail(repr(error).encode(errors="replace")))
        return 0

    def on_news(self, pointer: Any, _user: object) -> int:
        try:
            news = pointer.contents
            if self.show:
                kinds = news.kind == native.NEWS_ANNOUNCEMENT, news.kind == native.NEWS_MILESTONE
                self.show(Progress(news.share, news.line.decode(errors="replace"), *kinds))
        except BaseException as error:
            self.error = self.error or error
        return native.PAUSE if self.error or self.signal else native.CONTINUE

    def on_signal(self, number: int, _frame: object) -> None:
        """The first asks, and the second does not wait for the iteration to end."""
        is_second, self.signal = self.signal != 0, number
        if is_second:
            raise KeyboardInterrupt

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """Those that the program does not handle or ignore itself."""
        usual: dict[int, Any] = {
            signal.SIGINT: signal.default_int_handler,
            signal.SIGTERM: signal.SIG_DFL,
        }
        with ExitStack() as stack:
            for number, handler in usual.items():
                if (
                    threading.current_thread() is threading.main_thread()
                    and signal.getsignal(number) == handler
                ):
                    stack.callback(signal.signal, number, signal.signal(number, self.on_signal))
            yield

    def call(self, function: Callable[..., object], *arguments: object) -> None:
        try:
            function(*arguments)
        except native.Error:
            if self.error is None:
                raise
        if self.error is not None:
            raise self.error


def refuse_rebuilt_plugin(task: PathLike) -> None:
    path = Path(task).absolute()
    if path.is_file() and plugin_times.setdefault(path, time := path.stat().st_mtime_ns) != time:
        raise native.Error(f"{task} has changed since this process loaded it: restart Python")


def directory_of(handle: c_void_p) -> Path | None:
    name = library.e2c_job_directory(handle)
    return Path(os.fsdecode(name)) if name else None


def create(stack: ExitStack, job: Job, relay: Relay) -> c_void_p:
    host, config, handle = relay.host, Config(), c_void_p()
    config.update({key: job.text_of(key, value, host) for key, value in job.keys.items()})
    lists = [job.list_of(key, host) for key in job.conditions]
    spec = native.JobSpec(
        kind=job.kind,
        flags=job.flags,
        directory=None if job.directory is None else encode(job.directory),
        policy=None if job.policy is None else encode(job.policy),
        keys=array(c_char_p, lists),
        key_count=len(lists),
        progress=native.OnNews(relay.on_news),
    )
    if isinstance(job.task, Recipe):
        assert host
        spec.task, spec.create_env = (
            encode(host.found.spec.name),
            native.CreateEnv(relay.create_env),
        )
    else:
        refuse_rebuilt_plugin(job.task)
        spec.task = encode(job.task)
    stack.callback(lambda _callbacks: library.e2c_job_destroy(handle), spec)
    try:
        with relay.catching_signals():
            relay.call(library.e2c_job_create, byref(handle), byref(spec), config.handle)
    except native.Error as error:
        if host and host.found.kind and "no cost" in str(error):
            numbers = ", ".join(map(str, host.found.infos)) or "none"
            add_note(
                error, f"libe2c: give `costs`. The first step's info had the numbers: {numbers}"
            )
        raise
    return handle


def how_to_go_on(directory: Path | None) -> str:
    if directory is None:
        return "With `out`, an evaluation is saved, and resume=True goes on from there."
    return f"It is saved. Continue it with out={str(directory)!r}, resume=True."


def finish(handle: c_void_p, job: Job, relay: Relay) -> None:
    host, is_check = relay.host, job.kind == native.JOB_CHECK
    try:
        with ExitStack() as stack:
            if not is_check:
                stack.enter_context(relay.catching_signals())
            if host:
                relay.call(host.run, handle, not is_check)
            else:
                relay.call(library.e2c_job_run, handle)
    except Exception as error:
        statuses = (native.ERROR_ENVIRONMENT, native.ERROR_CALLBACK)
        if (host and host.is_saved) or (
            isinstance(error, native.Error) and error.status in statuses
        ):
            add_note(error, how_to_go_on(directory_of(handle)))
        raise


def run(job: Job) -> tuple[str, dict[str, Any], Path | None]:
    """Gives the job's text, its result and its directory."""
    with ExitStack() as stack:
        host, show = None, job.progress if callable(job.progress) else None
        if isinstance(job.task, Recipe):
            first = {
                **job.keys,
                **{key: next(iter(each), None) for key, each in job.conditions.items()},
            }
            keys = {key: job.text_of(key, value, None) for key, value in first.items()}
            host = Host(stack, job.task, job.workers, keys, job.earlier_policy())
        if job.progress is True:
            show = bar = ProgressBar()
            stack.callback(bar.erase)
        relay = Relay(host, show)
        handle = create(stack, job, relay)
        if relay.signal == signal.SIGINT:
            raise KeyboardInterrupt
        if not relay.signal:
            finish(handle, job, relay)
        text, result = library.e2c_job_text(handle), library.e2c_job_json(handle)
        directory = directory_of(handle)
    if relay.signal == signal.SIGTERM:
        signal.raise_signal(signal.SIGTERM)
    if relay.signal or not result:
        interruption = Interrupted(how_to_go_on(directory))
        interruption.directory = directory
        raise interruption
    return os.fsdecode(text), json.loads(result), directory
