"""The few structs and calls of libe2c that a host-driven loop needs, through ctypes."""

import ctypes
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import POINTER, c_char_p, c_float, c_int32, c_uint8, c_uint32, c_uint64, c_void_p
from typing import Any, ClassVar

REQUEST_RESET, REQUEST_STEP = 1, 2
ENV_AGENT_REWARDS, ENV_MASKS = 4, 8

library = ctypes.CDLL(os.environ.get("E2C_LIBRARY", "libe2c.so.1"))


class Error(RuntimeError):
    """A call of the library failed."""


class Sized(ctypes.Structure):
    """A struct that starts with its own size."""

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


class Team(Sized):
    _fields_ = (
        ("groups", POINTER(Group)),
        ("costs", POINTER(Cost)),
        ("group_count", c_uint32),
        ("cost_count", c_uint32),
    )


class EnvSpec(Sized):
    """A shorter struct than C's: the callbacks that would follow count as null."""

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
    )


class Handle(c_void_p):
    """Unlike its base class, this stays a pointer when a call returns it."""


library.e2c_error_message.restype = c_char_p
library.e2c_env_frame.restype = POINTER(Frame)
library.e2c_trainer_policy.restype = Handle
library.e2c_trainer_verdict.restype = Handle
library.e2c_verdict_text.restype = c_char_p
library.e2c_verdict_json.restype = c_char_p


def check(status: int) -> None:
    if status != 0:
        raise Error(library.e2c_error_message().decode(errors="replace"))


@contextmanager
def create(noun: str, *arguments: object) -> Iterator[Handle]:
    """Calls e2c_NOUN_create, and e2c_NOUN_destroy on the way out."""
    handle = Handle()
    check(library[f"e2c_{noun}_create"](ctypes.byref(handle), *arguments))
    try:
        yield handle
    finally:
        library[f"e2c_{noun}_destroy"](handle)
