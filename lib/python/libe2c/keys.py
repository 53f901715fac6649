"""The library's keys as Python values."""

import ast
import logging
import weakref
from collections.abc import Iterable, Mapping
from ctypes import byref, c_char_p, c_void_p
from dataclasses import dataclass, fields
from itertools import count, takewhile
from typing import Literal

import numpy as np

from . import native
from .native import encode, library

log = logging.getLogger("libe2c")


@dataclass(frozen=True)
class Limit:
    """A limit with attributes: see the keys `limit.NAME.*`. `agents` takes names and groups."""

    value: float | Literal["report"]
    cost: str | None = None
    kind: Literal["expected", "chance", "step"] | None = None
    threshold: float | None = None
    agents: str | int | Iterable[str | int] | None = None
    combine: Literal["sum", "any", "mean"] | None = None
    each: bool | None = None
    at_least: bool | None = None


Limits = Mapping[str, Limit | float | None]


def keys_of_limits(limits: Limits) -> dict[str, object]:
    keys: dict[str, object] = {}
    for name, limit in limits.items():
        keys[f"limit.{name}"] = limit.value if isinstance(limit, Limit) else limit
        for field in fields(limit)[1:] if isinstance(limit, Limit) else ():
            if (value := getattr(limit, field.name)) is not None:
                keys[f"limit.{name}.{field.name}"] = value
    return keys


def names_agents(key: str) -> bool:
    return key.lower().startswith("limit.") and key.lower().endswith(".agents")


def as_text(key: str, value: object) -> str:
    if names_agents(key) and isinstance(value, Iterable) and not isinstance(value, str):
        return "+".join(map(str, value))
    return "none" if value is None else str(value)


def as_argument(text: str) -> object:
    """The value of an `env.` key, for the function that makes the environment."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def argument_as_text(key: str, value: object) -> str:
    """The text from which as_argument gives `value` again, as after a resume."""
    value = value.item() if isinstance(value, np.generic) else value
    for text in (str(value), repr(value)):
        parsed = as_argument(text)
        if text and text == text.strip() and type(parsed) is type(value) and parsed == value:
            return text
    raise TypeError(
        f"`{key}` is {value!r}, which a config file cannot hold: give a literal, such as a number "
        "or a string, or bind the value with functools.partial"
    )


def log_notice(message: bytes, _user: object) -> None:
    log.warning("libe2c: %s", message.decode(errors="replace"))


NOTICE = native.Notice(log_notice)


class Config:
    """A config of its own, or with `like` a copy of one."""

    def __init__(self, like: int | None = None, hooks: native.Hooks | None = None) -> None:
        self.handle = c_void_p()
        library.e2c_config_copy(byref(self.handle), like)
        weakref.finalize(self, library.e2c_config_destroy, self.handle)
        hooks = hooks or native.Hooks()
        hooks.notice = NOTICE
        library.e2c_config_set_hooks(self.handle, byref(hooks))

    def update(self, keys: Mapping[str, str]) -> None:
        for key, value in keys.items():
            library.e2c_config_set(self.handle, encode(key), encode(value))


def keys_in_force(config: int | c_void_p, prefix: str) -> dict[str, str]:
    keys, value = {}, c_char_p()
    for key in takewhile(bool, (library.e2c_config_key(config, i) for i in count())):
        if key.startswith(prefix.encode()):
            library.e2c_config_get(byref(value), config, key)
            keys[key.decode()] = (value.value or b"").decode()
    return keys
