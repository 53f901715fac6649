"""Processes that each serve a share of the instances, through a copy of the frames in a file."""

import mmap
import multiprocessing
import os
import pickle
import select
import signal
import sys
import tempfile
import traceback
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from .batch import Arrays
from .frames import IN_FRAME
from .probe import Findings
from .recipe import Arguments, Recipe
from .servers import InstanceFailed, Serve, open_server

ONLY_READ = (*IN_FRAME, "choices", "controls")
ONLY_WRITTEN = (
    "observations",
    "state",
    "entities",
    "entity_counts",
    "teacher_choices",
    "teacher_controls",
)
CACHE_LINE = 64
CLOSING_SECONDS = 5

Shapes = Mapping[str, tuple[tuple[int, ...], np.dtype[Any]]]


class WorkerDied(RuntimeError):
    """A worker process ended, as by a crash of its simulator."""


class WorkerTraceback(Exception):
    """The cause of an exception from a worker, with the text of its traceback there."""


@dataclass(frozen=True)
class Order:
    """Tells a worker what to serve from now on."""

    arguments: Arguments
    findings: Findings
    path: str
    shapes: Shapes
    rows: slice


def map_arrays(path: str, shapes: Shapes, create: bool = False) -> Arrays:
    sizes = [int(np.prod(shape)) * kind.itemsize for shape, kind in shapes.values()]
    starts = np.cumsum([0, *(size + -size % CACHE_LINE for size in sizes)]).tolist()
    with open(path, "r+b") as file:
        if create:  # Written in full, as a full disk would otherwise show only as a crash.
            file.write(bytes(starts[-1]))
            file.flush()
        memory = mmap.mmap(file.fileno(), starts[-1])
    return {
        name: np.ndarray(shape, kind, memory, start)
        for (name, (shape, kind)), start in zip(shapes.items(), starts, strict=False)
    }


def pack_failure(index: int | None, error: BaseException) -> bytes:
    text = "".join(traceback.format_exception(error))
    try:
        pickle.loads(packed := pickle.dumps((index, error, text)))
    except Exception:
        packed = pickle.dumps((index, RuntimeError(repr(error)), text))
    return packed


def outlast_signals() -> None:
    """The parent saves the run, and then ends this process. A signal that was ignored would stay so
    in a simulator's own processes, which its `close` could then not end."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda _number, _frame: None)
        os.register_at_fork(after_in_child=partial(signal.signal, number, signal.SIG_DFL))


def work(pipe: Connection, recipe: Recipe, others: Sequence[Connection]) -> None:
    """An empty message asks for the requests to be served, and an empty answer is success."""
    outlast_signals()
    for other in others:  # Or the parent's death would not close the pipes.
        other.close()
    with ExitStack() as stack, suppress(EOFError, ConnectionError):
        while True:
            message, answer = pipe.recv_bytes(), b""
            try:
                if message:
                    stack.close()
                    order: Order = pickle.loads(message)
                    arrays = {
                        name: each[order.rows]
                        for name, each in map_arrays(order.path, order.shapes).items()
                    }
                    serve = open_server(
                        stack, recipe.bound(order.arguments), order.findings, arrays
                    )
                else:
                    serve()
            except InstanceFailed as failure:
                index = None if failure.index is None else order.rows.start + failure.index
                answer = pack_failure(index, failure.__cause__ or failure)
            except Exception as error:
                answer = pack_failure(None, error)
            pipe.send_bytes(answer)


class Worker:
    def __init__(self, recipe: Recipe, others: Sequence["Worker"]) -> None:
        # A fork takes any function, and needs no guard in the main module.
        method = multiprocessing.get_start_method(allow_none=True)
        context: Any = multiprocessing.get_context(
            method or ("fork" if sys.platform == "linux" else None)
        )
        self.pipe, far_end = context.Pipe()
        pipes = [worker.pipe for worker in [self, *others] if not worker.pipe.closed]
        inherited = pipes if context.get_start_method() == "fork" else []
        self.process = context.Process(target=work, args=(far_end, recipe, inherited))
        self.process.start()
        far_end.close()
        self.answers = select.poll()  # The pipe's own `poll` takes many times as long.
        self.answers.register(self.pipe, select.POLLIN)

    def send(self, message: bytes) -> None:
        with suppress(ConnectionError):  # `failure` will tell.
            self.pipe.send_bytes(message)

    def failure(self) -> tuple[int | None, BaseException] | None:
        """Waits for the answer. A process that the simulator started may keep the pipe open."""
        try:
            while not self.answers.poll(1000):
                if not self.process.is_alive():
                    raise EOFError
            answer = self.pipe.recv_bytes()
        except (EOFError, ConnectionError):
            self.close()
            code = self.process.exitcode
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            return None, WorkerDied(f"a worker process died: {cause}")
        if not answer:
            return None
        index, error, text = pickle.loads(answer)
        error.__cause__ = WorkerTraceback(f"in a worker process:\n{text}")
        return index, error

    def close(self) -> None:
        self.pipe.close()
        self.process.join(CLOSING_SECONDS)
        self.process.kill()
        self.process.join()


class Pool:
    """Start it before the job, so that no fork takes the library's threads or its lock along."""

    def __init__(self, stack: ExitStack, recipe: Recipe, count: int) -> None:
        self.recipe = recipe
        self.workers: list[Worker] = []
        stack.callback(self.close)
        for _ in range(count):
            self.workers.append(Worker(recipe, self.workers))

    def close(self) -> None:
        for worker in self.workers:
            worker.pipe.close()
        for worker in self.workers:
            worker.close()

    def ask(self, messages: Mapping[int, bytes]) -> None:
        for index, message in messages.items():
            self.workers[index].send(message)
        for failure in [self.workers[index].failure() for index in messages]:
            if failure:
                raise InstanceFailed(failure[0]) from failure[1]

    def open_server(
        self, stack: ExitStack, arguments: Arguments, findings: Findings, arrays: Arrays
    ) -> Serve:
        shapes = {name: (each.shape, each.dtype) for name, each in arrays.items()}
        descriptor, path = tempfile.mkstemp(prefix="libe2c-")
        os.close(descriptor)
        stack.callback(os.remove, path)
        shared, size = map_arrays(path, shapes, create=True), len(arrays["request"])
        count = min(size, len(self.workers))
        shares = [slice(*ends) for ends in pairwise(size * i // count for i in range(count + 1))]
        orders = [pickle.dumps(Order(arguments, findings, path, shapes, rows)) for rows in shares]
        used = [name for name, each in arrays.items() if each.size]
        inward = [(shared[name], arrays[name]) for name in used if name not in ONLY_WRITTEN]
        outward = [(arrays[name], shared[name]) for name in used if name not in ONLY_READ]
        waiting = set(range(count))  # For their order.

        def serve() -> None:
            for index in range(count):
                if self.workers[index].pipe.closed:  # A test goes on after a second failure.
                    self.workers[index] = Worker(self.recipe, self.workers)
                    waiting.add(index)
            if waiting:
                self.ask({index: orders[index] for index in waiting})
                waiting.clear()
            for target, source in inward:
                target[...] = source
            requests = shared["request"].tolist()
            self.ask({index: b"" for index, rows in enumerate(shares) if any(requests[rows])})
            which = slice(None) if all(requests) else np.flatnonzero(requests)
            for target, source in outward:
                target[which] = source[which]

        return serve
