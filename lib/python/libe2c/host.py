"""Hosts a job's environments in Python: creates them for each set of keys, and owns the loop."""

from collections.abc import Mapping
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_int, c_void_p

from . import frames, native
from .keys import Config, as_argument, keys_in_force, log
from .native import add_note, encode, library
from .policy import Policy
from .probe import Findings, probe
from .recipe import Arguments, Recipe
from .servers import InstanceFailed, Serve, open_server
from .workers import Pool


def arguments_of(keys: Mapping[str, str]) -> Arguments:
    return {k[4:].lower(): as_argument(text) for k, text in keys.items() if k.startswith("env.")}


def first_look(
    recipe: Recipe, given: Arguments, earlier: Policy | None
) -> tuple[Arguments, Findings]:
    """A job needs the environment's name before it recalls any key, but make_env may need those
    keys. If it does not take them, or makes something else of them, it is for another task."""
    config = Config()
    if earlier:
        library.e2c_policy_recall_keys(config.handle, earlier.handle, native.RECALL_TASK)
    arguments = {**arguments_of(keys_in_force(config.handle, "env.")), **given}
    if earlier and arguments != given:
        try:
            found = probe(recipe, arguments)
        except Exception:
            return given, probe(recipe, given)
        if found.spec.name == earlier.task:
            return arguments, found
    return given, probe(recipe, given)


def limited_costs(config: int) -> list[str]:
    keys = keys_in_force(config, "limit.")
    names = [key.split(".")[1] for key in keys if key.count(".") == 1]
    costs = [keys.get(f"limit.{name}.cost", "auto") for name in names]
    return [name if cost == "auto" else cost for name, cost in zip(names, costs, strict=True)]


class Host:
    def __init__(
        self,
        stack: ExitStack,
        recipe: Recipe,
        workers: int,
        keys: Mapping[str, str],
        earlier: Policy | None,
    ) -> None:
        self.recipe = recipe
        self.pool = Pool(stack, recipe, workers) if workers else None
        self.servers = stack.enter_context(ExitStack())
        self.arguments, self.found = first_look(recipe, arguments_of(keys), earlier)
        self.findings = self.found
        self.serve: Serve | None = None
        self.is_saved = False  # After an exception of an environment.

    def create_env(self, place: int, config: int) -> None:
        """The environments themselves come with the first request, which many jobs never make."""
        self.serve = None
        self.servers.close()
        keys = keys_in_force(config, "env.")
        for key in keys:
            library.e2c_config_declare_text(byref(c_char_p()), config, encode(key))
        if arguments_of(keys) != self.arguments:
            self.found = probe(self.recipe, arguments_of(keys))
            self.arguments = arguments_of(keys)
        self.findings = self.found.with_costs(
            self.recipe.bound(self.arguments), limited_costs(config)
        )
        frames.create_env(place, self.findings.spec, config)

    def open(self, job: c_void_p) -> Serve:
        findings: Findings = self.findings
        arrays = frames.arrays_of(library.e2c_job_env(job), findings.spec)
        if self.pool:
            self.serve = self.pool.open_server(self.servers, self.arguments, findings, arrays)
        else:
            self.serve = open_server(
                self.servers, self.recipe.bound(self.arguments), findings, arrays
            )
        return self.serve

    def run(self, job: c_void_p, recovers: bool) -> None:
        """To the end or a pause. With `recovers`, the library hears of an environment's exception
        first: it saves the job, or if a test has failed on that seed before, it goes on."""
        advance, running = library.e2c_job_advance, c_int()
        place = byref(running)
        status = advance(place, job)
        while running.value:
            try:
                (self.serve or self.open(job))()
            except InstanceFailed as failure:
                index, error = failure.index, failure.__cause__ or failure
            else:
                status = advance(place, job)
                continue
            if not recovers:
                raise error
            env = library.e2c_job_env(job)
            frame = None if index is None else library.e2c_env_frame(env, index)
            library.e2c_env_report_failure(env, frame, repr(error).encode(errors="replace"))
            if status := advance(place, job):
                add_note(error, f"libe2c: {native.last_error(status)}")
                self.is_saved = status == native.ERROR_ENVIRONMENT
                raise error
            log.warning("libe2c: going on after %r", error)
        native.raise_on_failure(status)
