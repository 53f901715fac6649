"""Trains any PettingZoo parallel environment through libe2c's host-driven loop."""

import ctypes
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

import libe2c
import numpy as np
from gymnasium import spaces
from libe2c import check, create, library
from numpy.typing import NDArray

ParallelEnv = Any  # PettingZoo ships no types.
CostFunction = Callable[[ParallelEnv, Any, Mapping[str, Any]], float]
"""Gives an agent's cost in the step just taken, from the environment, the agent and its info."""


@dataclass(frozen=True)
class Result:
    text: str
    verdict: dict[str, Any]


def without_mask(observation: Any) -> Any:
    """Drops `action_mask` from an observation or its space, if it holds one."""
    if not isinstance(observation, Mapping) or "action_mask" not in observation.keys():  # noqa: SIM118
        return observation
    rest = {key: value for key, value in observation.items() if key != "action_mask"}
    return spaces.Dict(rest) if isinstance(observation, spaces.Dict) else rest


class Role:
    """Neighbours that become one group: they have equal spaces, and names like scout_0, scout_1."""

    def __init__(self, env: ParallelEnv, agent: Any) -> None:
        self.stem = str(agent).rstrip("0123456789").rstrip("_-") or "agent"
        self.seen = without_mask(env.observation_space(agent))
        self.action = env.action_space(agent)
        self.agents: list[Any] = []
        self.observation_size = spaces.flatdim(self.seen)
        self.choice_sizes: list[int] = []
        self.low: list[float] = []
        self.high: list[float] = []
        if isinstance(self.action, spaces.Discrete):
            self.choice_sizes = [int(self.action.n)]
        elif isinstance(self.action, spaces.MultiDiscrete):
            self.choice_sizes = self.action.nvec.ravel().tolist()
        elif isinstance(self.action, spaces.Box) and self.action.dtype.kind == "f":
            self.low = self.action.low.ravel().tolist()
            self.high = self.action.high.ravel().tolist()
        else:
            raise TypeError(f"{agent}: {self.action} is not Discrete, MultiDiscrete or a real Box")

    def like(self, other: "Role") -> bool:
        return (self.stem, self.seen, self.action) == (other.stem, other.seen, other.action)

    def group(self, name: str) -> libe2c.Group:
        return libe2c.Group(
            name=name.encode(),
            agent_count=len(self.agents),
            observation_size=self.observation_size,
            choice_count=len(self.choice_sizes),
            control_count=len(self.low),
            choice_sizes=array(ctypes.c_uint32, self.choice_sizes),
            control_low=array(ctypes.c_float, self.low),
            control_high=array(ctypes.c_float, self.high),
        )

    def action_of(self, choices: NDArray[np.int32], controls: NDArray[np.float32]) -> Any:
        space = self.action
        if isinstance(space, spaces.Discrete):
            return int(space.start + choices[0])
        if isinstance(space, spaces.MultiDiscrete):
            return (space.start + choices.reshape(space.shape)).astype(space.dtype)
        # Bounds in double precision may have moved outward on their way through a float.
        return controls.reshape(space.shape).astype(space.dtype).clip(space.low, space.high)


def array(kind: Any, values: Sequence[object]) -> Any:
    return (kind * len(values))(*values)


def find_roles(env: ParallelEnv) -> list[Role]:
    """Agents keep their order, so an index means the same agent to the user and the library."""
    roles: list[Role] = []
    for agent in env.possible_agents:
        own = Role(env, agent)
        if not roles or not roles[-1].like(own):
            roles.append(own)
        roles[-1].agents.append(agent)
    return roles


def by_index(agents: str, roles: Sequence[Role]) -> str:
    """Puts indices in place of the agents' names, and their stems, in a `limit.NAME.agents`."""
    members = [(str(agent), role.stem) for role in roles for agent in role.agents]
    terms: list[str] = []
    for term in map(str.strip, agents.split("+")):
        named = [i for i, (name, _) in enumerate(members) if name == term and not name.isdigit()]
        named = named or [i for i, (_, stem) in enumerate(members) if stem == term]
        terms += map(str, named) if named else [term]
    return "+".join(terms)


def describe(env: ParallelEnv, roles: Sequence[Role], costs: Sequence[str]) -> libe2c.EnvSpec:
    stems = [role.stem for role in roles]
    names = [stem if stems.count(stem) == 1 else f"{stem} ({i})" for i, stem in enumerate(stems)]
    team = libe2c.Team(
        groups=array(libe2c.Group, [role.group(names[i]) for i, role in enumerate(roles)]),
        costs=array(libe2c.Cost, [libe2c.Cost(name=name.encode()) for name in costs]),
        group_count=len(roles),
        cost_count=len(costs),
    )
    return libe2c.EnvSpec(
        name=getattr(env, "metadata", {}).get("name", "pettingzoo").encode(),
        team=ctypes.pointer(team),
        flags=libe2c.ENV_AGENT_REWARDS | libe2c.ENV_MASKS,
    )


def by_agent(pointer: Any, sizes: Sequence[int]) -> list[NDArray[Any]]:
    """Each agent's part of one of a frame's flat arrays, with no copy."""
    flat = np.ctypeslib.as_array(pointer, (sum(sizes),)) if sum(sizes) else np.empty(0)
    return np.split(flat, np.cumsum(sizes)[:-1])


class Instance:
    """One copy of the environment, and the frame that it serves."""

    def __init__(
        self,
        env: ParallelEnv,
        frame: libe2c.Frame,
        roles: Sequence[Role],
        costs: Sequence[CostFunction],
    ) -> None:
        self.env, self.frame, self.costs = env, frame, costs
        self.roles = [role for role in roles for _ in role.agents]
        self.index = {agent: i for i, agent in enumerate(a for r in roles for a in r.agents)}
        self.observations = by_agent(frame.observations, [r.observation_size for r in self.roles])
        self.choices = by_agent(frame.choices, [len(r.choice_sizes) for r in self.roles])
        self.controls = by_agent(frame.controls, [len(r.low) for r in self.roles])
        self.masks = by_agent(frame.masks, [sum(r.choice_sizes) for r in self.roles])

    def serve(self) -> None:
        if self.frame.request == libe2c.REQUEST_RESET:
            # NumPy's older generators, which many environments use, take 32 bits.
            observations, infos = self.env.reset(seed=self.frame.seed % 2**32)
            self.observe(self.env.agents, observations, infos)
        elif self.frame.request == libe2c.REQUEST_STEP:
            self.step()

    def step(self) -> None:
        actions = {}
        for agent in self.env.agents:
            i = self.index[agent]
            actions[agent] = self.roles[i].action_of(self.choices[i], self.controls[i])
        observations, rewards, terminations, _, infos = self.env.step(actions)
        for agent, reward in rewards.items():
            self.frame.rewards[self.index[agent]] = reward
        for agent in actions:
            for number, cost in enumerate(self.costs):
                place = number * len(self.index) + self.index[agent]
                self.frame.costs[place] = cost(self.env, agent, infos.get(agent, {}))
        going_on = self.env.agents
        if not going_on:
            # Those whose time ran out stay active, so that their last observation gets a value.
            going_on = [agent for agent in actions if not terminations[agent]]
            (self.frame.truncated if going_on else self.frame.terminated)[0] = 1
        self.observe(going_on, observations, infos)

    def observe(
        self, active: Sequence[Any], observations: Mapping[Any, Any], infos: Mapping[Any, Any]
    ) -> None:
        for agent, i in self.index.items():
            self.frame.active[i] = agent in active
        for agent in active:
            i, seen = self.index[agent], observations[agent]
            self.observations[i][:] = spaces.flatten(self.roles[i].seen, without_mask(seen))
            mask = infos.get(agent, {}).get("action_mask")
            if isinstance(seen, Mapping):
                mask = seen.get("action_mask", mask)
            if mask is None or not self.env.agents:  # Nobody acts on an episode's last mask.
                self.masks[i][:] = 1
            else:
                self.masks[i][:] = np.concatenate(mask, None) if isinstance(mask, tuple) else mask


def train(
    make_env: Callable[[], ParallelEnv],
    costs: Mapping[str, CostFunction],
    settings: Mapping[str, object],
    policy_path: str | os.PathLike[str] | None = None,
) -> Result:
    """Trains and tests with the library's keys as `settings`, such as {"limit.NAME": 2}."""
    with ExitStack() as stack:
        first = stack.enter_context(closing(make_env()))
        roles = find_roles(first)
        config = stack.enter_context(create("config"))
        for key, value in settings.items():
            names_agents = re.fullmatch(r"limit\..+\.agents", key, re.IGNORECASE)
            text = by_index(str(value), roles) if names_agents else str(value)
            check(library.e2c_config_set(config, key.encode(), text.encode()))
        spec = describe(first, roles, list(costs))
        env = stack.enter_context(create("env", ctypes.byref(spec), config))
        instances = [
            Instance(
                stack.enter_context(closing(make_env())) if i else first,
                library.e2c_env_frame(env, i).contents,
                roles,
                list(costs.values()),
            )
            for i in range(library.e2c_env_instance_count(env))
        ]
        trainer = stack.enter_context(create("trainer", env, config))

        running = ctypes.c_int(1)
        while running:
            check(library.e2c_trainer_advance(ctypes.byref(running), trainer))
            for instance in instances if running else ():
                instance.serve()

        if policy_path is not None:
            policy = library.e2c_trainer_policy(trainer)
            check(library.e2c_policy_save(policy, os.fsencode(policy_path)))
        verdict = library.e2c_trainer_verdict(trainer)
        text = library.e2c_verdict_text(verdict).decode()
        return Result(text, json.loads(library.e2c_verdict_json(verdict)))
