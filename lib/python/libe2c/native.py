"""The library, through ctypes. A test holds all that is declared here against the headers."""

import ctypes
import os
from collections.abc import Sequence
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_size_t,
    c_uint8,
    c_uint32,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any, ClassVar

BINARIES = Path(__file__).parent / "bin"

ERROR_ENVIRONMENT, ERROR_CALLBACK = 6, 7
REQUEST_RESET, REQUEST_STEP = 1, 2
ENV_AGENT_REWARDS, ENV_MASKS, ENV_TEACHER, ENV_FILTER = 4, 8, 32, 64
COST_PER_AGENT, COST_PER_TEAM = 0, 1
ACTIONS_TESTED, ACTIONS_SAMPLED, ACTIONS_GREEDY = 0, 1, 2
CONTINUE, PAUSE = 0, 1
JOB_TRAIN, JOB_EVALUATE, JOB_CHECK = 0, 1, 3
JOB_RESUME, JOB_RECORD = 1, 2
NEWS_MILESTONE, NEWS_ANNOUNCEMENT = 1, 2
RECALL_TASK = 2
MAX_SIZE, MAX_NAME = 65536, 63


class Error(RuntimeError):
    """A call of the library failed. `status` is its e2c_status."""

    status: int = 0


def add_note(error: BaseException, note: str) -> None:
    error.__notes__ = [*getattr(error, "__notes__", []), note]


class Sized(ctypes.Structure):
    """A struct that starts with its own size, so the fields that follow these count as zero."""

    _fields_: ClassVar[Sequence[Any]] = (("struct_size", c_uint64),)

    def __init__(self, **fields: object) -> None:
        super().__init__(ctypes.sizeof(self), **fields)


class Group(Sized):
    _fields_ = (
        ("name", c_char_p),
        ("agent_count", c_uint32),
        ("observation_size", c_uint32),
        ("choice_count", c_uint32),
        ("control_count", c_uint32),
        ("choice_sizes", POINTER(c_uint32)),
        ("control_low", POINTER(c_float)),
        ("control_high", POINTER(c_float)),
    )


class Cost(Sized):
    _fields_ = (("name", c_char_p), ("scope", c_uint64))


class EntityList(Sized):
    _fields_ = (
        ("name", c_char_p),
        ("group", c_uint64),
        ("entity_size", c_uint32),
        ("max_count", c_uint32),
    )


class Team(Sized):
    _fields_ = (
        ("groups", POINTER(Group)),
        ("costs", POINTER(Cost)),
        ("group_count", c_uint32),
        ("cost_count", c_uint32),
        ("lists", POINTER(EntityList)),
        ("list_count", c_uint64),
        ("agent_names", POINTER(c_char_p)),
    )


class EnvSpec(Sized):
    _fields_ = (
        ("name", c_char_p),
        ("team", POINTER(Team)),
        ("flags", c_uint32),
        ("state_size", c_uint32),
        ("max_steps", c_uint32),
        ("max_instances", c_uint32),
    )


class Frame(Sized):
    _fields_ = (
        ("instance", c_void_p),
        ("index", c_uint32),
        ("request", c_uint32),
        ("seed", c_uint64),
        ("step", c_uint64),
        ("choices", POINTER(c_int32)),
        ("controls", POINTER(c_float)),
        ("observations", POINTER(c_float)),
        ("state", POINTER(c_float)),
        ("keys", POINTER(c_uint64)),
        ("rewards", POINTER(c_float)),
        ("costs", POINTER(c_float)),
        ("saliency", POINTER(c_float)),
        ("terminated", POINTER(c_uint8)),
        ("truncated", POINTER(c_uint8)),
        ("active", POINTER(c_uint8)),
        ("masks", POINTER(c_uint8)),
        ("waiting", POINTER(c_uint8)),
        ("entities", POINTER(c_float)),
        ("entity_counts", POINTER(c_uint32)),
        ("teacher_choices", POINTER(c_int32)),
        ("teacher_controls", POINTER(c_float)),
        ("teach", c_uint64),
    )


class News(Sized):
    _fields_ = (("kind", c_uint64), ("share", c_double), ("line", c_char_p))


Allocate = CFUNCTYPE(c_void_p, c_size_t, c_void_p)
Release = CFUNCTYPE(None, c_void_p, c_void_p)
Notice = CFUNCTYPE(None, c_char_p, c_void_p)
CreateEnv = CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)
OnNews = CFUNCTYPE(c_int, POINTER(News), c_void_p)


class Hooks(Sized):
    _fields_ = (
        ("user", c_void_p),
        ("allocate", Allocate),
        ("release", Release),
        ("notice", Notice),
    )


class JobSpec(Sized):
    _fields_ = (
        ("kind", c_uint32),
        ("flags", c_uint32),
        ("directory", c_char_p),
        ("policy", c_char_p),
        ("seed", c_uint64),
        ("task", c_char_p),
        ("create_env", CreateEnv),
        ("env", c_void_p),
        ("keys", POINTER(c_char_p)),
        ("key_count", c_uint64),
        ("progress", OnNews),
        ("user", c_void_p),
    )


def last_error(status: int) -> Error:
    error = Error(library.e2c_error_message().decode(errors="replace"))
    error.status = status
    return error


def raise_on_failure(status: int, *_: object) -> int:
    if status:
        raise last_error(status)
    return status


class Status(c_int):
    """Marks a result that is raised unless it is E2C_OK."""


POINTERS = [c_void_p] * 7

# The result and the parameters of each function, whose names start with e2c_.
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "error_message": (c_char_p,),
    "fail": (c_int, c_char_p),
    "config_copy": (Status, c_void_p, c_void_p),
    "config_destroy": (None, c_void_p),
    "config_set": (Status, c_void_p, c_char_p, c_char_p),
    "config_get": (Status, c_void_p, c_void_p, c_char_p),
    "config_key": (c_char_p, c_void_p, c_uint32),
    "config_set_hooks": (Status, c_void_p, c_void_p),
    "config_declare_text": (Status, c_void_p, c_void_p, c_char_p),
    "env_create": (Status, c_void_p, c_void_p, c_void_p),
    "env_instance_count": (c_uint32, c_void_p),
    "env_frame": (c_void_p, c_void_p, c_uint32),
    "env_report_failure": (Status, c_void_p, c_void_p, c_char_p),
    "job_create": (Status, c_void_p, c_void_p, c_void_p),
    "job_destroy": (None, c_void_p),
    "job_run": (Status, c_void_p),
    "job_advance": (c_int, c_void_p, c_void_p),  # Called in each step, so checked by its caller.
    "job_env": (c_void_p, c_void_p),
    "job_directory": (c_char_p, c_void_p),
    "job_text": (c_char_p, c_void_p),
    "job_json": (c_char_p, c_void_p),
    "report_write": (Status, c_char_p, c_void_p),
    "policy_load": (Status, c_void_p, c_char_p, c_void_p),
    "policy_destroy": (None, c_void_p),
    "policy_team": (POINTER(Team), c_void_p),
    "policy_task": (c_char_p, c_void_p),
    "policy_verdict_json_at": (c_char_p, c_void_p, c_uint32),
    "policy_conditions_json_at": (c_char_p, c_void_p, c_uint32),
    "policy_recall_keys": (Status, c_void_p, c_void_p, c_uint32),
    "policy_actor_count": (c_uint32, c_void_p),
    "policy_monitor_episodes": (c_uint32, c_void_p),
    "policy_export": (Status, c_void_p, c_char_p, c_char_p),
    "policy_export_onnx": (Status, c_void_p, c_char_p, c_uint32, c_int),
    "agent_create_in_group": (Status, c_void_p, c_void_p, c_uint32, c_uint32, c_int),
    "agent_destroy": (None, c_void_p),
    "agent_reset": (None, c_void_p, c_uint64),
    "agent_skip": (None, c_void_p, c_int),
    "agent_act_with_entities": (Status, *POINTERS),
    "agent_monitor": (Status, *POINTERS[:5]),
}


def open_library() -> Any:
    """The file that E2C_LIBRARY names, or else the package's own, or else the system's."""
    own = BINARIES / "libe2c.so.1"
    opened = ctypes.CDLL(os.environ.get("E2C_LIBRARY") or (str(own) if own.exists() else own.name))
    for name, (result, *parameters) in PROTOTYPES.items():
        function = getattr(opened, f"e2c_{name}")
        function.argtypes = parameters
        function.restype = c_int if result is Status else result
        if result is Status:
            function.errcheck = raise_on_failure
    return opened


library = open_library()


def array(kind: Any, values: Sequence[object]) -> Any:
    return (kind * len(values))(*values)


def encode(text: "str | os.PathLike[str]") -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} holds a zero byte")
    return encoded
