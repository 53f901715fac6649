"""One instance of a bundled particle task, through ctypes."""

import ctypes
import os
from ctypes import POINTER, byref, c_float, c_int32, c_uint8, c_uint32, c_uint64, c_void_p
from pathlib import Path

import numpy as np

BUILD = Path(os.environ.get("E2C_BUILD", Path(__file__).resolve().parents[2] / "build"))
BODIES = 6


class World(ctypes.Structure):
    """The `world` of lib/tasks/particles.h."""

    _fields_ = (
        ("positions", c_float * 2 * BODIES),
        ("velocities", c_float * 2 * BODIES),
        ("moves", c_int32 * BODIES),
        ("goals", c_uint32 * 2),
    )


class Frame(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint64),
        ("instance", POINTER(World)),
        ("index_and_request", c_uint32 * 2),
        ("seed_and_step", c_uint64 * 2),
        ("actions", c_void_p * 2),
        ("observations", POINTER(c_float)),
        ("state_and_keys", c_void_p * 2),
        ("rewards", POINTER(c_float)),
        ("costs", POINTER(c_float)),
        ("saliency", c_void_p),
        ("terminated", POINTER(c_uint8)),
        ("truncated", POINTER(c_uint8)),
    )


class ParticleTask:
    def __init__(self, name):
        self.library = ctypes.CDLL(str(BUILD / "libe2c.so"))
        self.library.e2c_error_message.restype = ctypes.c_char_p
        self.library.e2c_env_frame.restype = POINTER(Frame)
        self.env = c_void_p()
        self.call("e2c_task_create", byref(self.env), name.encode(), None)
        self.frame = self.library.e2c_env_frame(self.env, 0).contents
        self.world = self.frame.instance.contents
        self.positions = np.ctypeslib.as_array(self.world.positions)
        self.velocities = np.ctypeslib.as_array(self.world.velocities)

    def call(self, function, *arguments):
        assert getattr(self.library, function)(*arguments) == 0, self.library.e2c_error_message()

    def reset(self, seed):
        self.call("e2c_env_reset", self.env, 0, c_uint64(seed))

    def step(self, choices):
        self.call("e2c_env_step", self.env, 0, (c_int32 * len(choices))(*choices), None)

    def close(self):
        self.library.e2c_env_destroy(self.env)
