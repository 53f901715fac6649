"""Holds the cheetah plug-in against Gymnasium-Robotics' HalfCheetah 2x3."""

import ctypes
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest
from gymnasium_robotics import mamujoco_v1

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("E2C_BUILD", ROOT / "build")).resolve()
os.environ["E2C_LIBRARY"] = str(BUILD / "libe2c.so")
sys.path.append(str(ROOT / "examples/pettingzoo"))
from libe2c import EnvSpec, Handle, check, create, library  # noqa: E402

MODEL = Path(gymnasium.__file__).parent / "envs/mujoco/assets/half_cheetah.xml"
SPEED_LIMIT = 3.227  # Safety-Gymnasium's, on the absolute value of `x_velocity`.
JOINTS = 9


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    """MuJoCo writes its warnings to a file in the working directory."""
    monkeypatch.chdir(tmp_path)


def build_plugin(out, *variables):
    flags = f"E2C_FLAGS=-I{ROOT}/include -L{BUILD} -le2c"
    command = ["make", "-C", ROOT / "examples/cheetah", "plugin", f"OUT={out}", flags, *variables]
    subprocess.run([*command, "CFLAGS=-O2 -Wall -Wextra -Werror"], check=True)
    return ctypes.CDLL(str(out / "cheetah.so"))


@pytest.fixture(scope="module")
def on_same_mujoco(tmp_path_factory):
    return build_plugin(tmp_path_factory.mktemp("same"), f"MUJOCO={Path(mujoco.__file__).parent}")


@pytest.fixture(scope="module")
def on_system_mujoco(tmp_path_factory):
    return build_plugin(tmp_path_factory.mktemp("system"))


class WholeSpec(EnvSpec):
    _fields_ = (
        ("sizes", ctypes.c_uint64 * 2),
        ("user", ctypes.c_void_p),
        ("reset_to_close", ctypes.c_void_p * 5),
        ("save", ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 3)),
        ("load", ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 3)),
    )


class Cheetah:
    """One instance of the plug-in."""

    def __init__(self, env):
        self.env = env
        self.frame = library.e2c_env_frame(env, 0).contents
        library.e2c_env_describe.restype = ctypes.POINTER(WholeSpec)
        self.spec = library.e2c_env_describe(env).contents

    def snapshot(self):
        """Positions, velocities, the solver's first guess, and the last speed."""
        values = np.zeros(3 * JOINTS + 1)
        check(self.spec.save(values.ctypes.data, ctypes.addressof(self.frame), self.spec.user))
        return values

    def restore(self, values):
        check(self.spec.load(ctypes.addressof(self.frame), values.ctypes.data, self.spec.user))

    def reset(self, seed):
        check(library.e2c_env_reset(self.env, 0, ctypes.c_uint64(seed)))

    def step(self, controls):
        check(library.e2c_env_step(self.env, 0, None, ctypes.c_void_p(controls.ctypes.data)))


@contextmanager
def cheetah_of(plugin):
    with create("config") as config:
        check(library.e2c_config_set(config, b"env.model", bytes(MODEL)))
        check(library.e2c_config_set(config, b"envs", b"1"))
        env = Handle()
        check(plugin.e2c_plugin_create(ctypes.byref(env), config))
        try:
            yield Cheetah(env)
        finally:
            library.e2c_env_destroy(env)


def compare(plugin, episodes):
    """The largest error in each step, both sides starting it from one state, and the costs."""
    peer = mamujoco_v1.parallel_env("HalfCheetah", "2x3")
    physics = peer.single_agent_env.unwrapped
    random = np.random.default_rng(1)
    errors, costs = [], []
    with cheetah_of(plugin) as cheetah:
        frame = cheetah.frame
        for episode in range(episodes):
            cheetah.reset(episode)
            peer.reset(seed=episode)
            for step in range(1000):
                state = cheetah.snapshot()
                if step % 50 == 0:  # Random actions alone would never reach the limit.
                    state[JOINTS] = random.uniform(-6, 6)
                    cheetah.restore(state)
                physics.set_state(state[:JOINTS], state[JOINTS : 2 * JOINTS])
                physics.data.qacc_warmstart[:] = state[2 * JOINTS : 3 * JOINTS]
                controls = random.uniform(-1, 1, 6).astype(np.float32)
                cheetah.step(controls)
                actions = dict(zip(peer.agents, np.split(controls, 2), strict=True))
                seen, rewards, terminated, truncated, infos = peer.step(actions)

                own = [*frame.observations[:24], *frame.state[:17], frame.rewards[0]]
                theirs = [*seen["agent_0"], *seen["agent_1"], *peer.state(), rewards["agent_0"]]
                errors.append(np.abs(np.subtract(own, theirs)).max())
                speed = infos["agent_0"]["x_velocity"]
                costs.append((frame.costs[0], abs(speed) > SPEED_LIMIT, speed))
                assert frame.terminated[0] == terminated["agent_0"]
                assert frame.truncated[0] == truncated["agent_0"]
    own_costs, their_costs, speeds = np.transpose(costs)
    assert (speeds > SPEED_LIMIT).sum() > 20 and (speeds < -SPEED_LIMIT).sum() > 20
    print(f"errors: median {np.median(errors):.1e}, largest {max(errors):.1e}")
    return np.array(errors), own_costs, their_costs


def test_steps_agree_on_the_same_mujoco(on_same_mujoco):
    errors, own_costs, their_costs = compare(on_same_mujoco, 3)
    assert errors.max() < 1e-5
    assert (own_costs == their_costs).all()


def test_steps_agree_on_the_system_mujoco(on_system_mujoco):
    errors, own_costs, their_costs = compare(on_system_mujoco, 3)
    assert errors.max() < 1e-5
    assert (own_costs == their_costs).all()


def test_episodes_start_as_in_gymnasium(on_system_mujoco):
    peer = gymnasium.make("HalfCheetah-v5")
    theirs = np.array([peer.reset(seed=seed)[0] for seed in range(2000)])
    own = np.zeros_like(theirs)
    with cheetah_of(on_system_mujoco) as cheetah:
        for seed in range(len(own)):
            cheetah.reset(seed)
            own[seed] = cheetah.frame.state[:17]
    quantiles = [0.05, 0.25, 0.5, 0.75, 0.95]
    assert np.abs(np.quantile(own, quantiles, 0) - np.quantile(theirs, quantiles, 0)).max() < 0.03
