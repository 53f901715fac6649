"""A trained policy, which acts through the library."""

import json
import os
import weakref
from collections.abc import Sequence
from ctypes import byref, c_float, c_uint32, c_void_p, memmove, sizeof
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import native
from .batch import EntityList, Floats, Group
from .keys import Config
from .native import array, encode, library
from .observations import find_mask
from .probe import kind_of_env
from .teams import Env, SingleAgent, TupleTeam, find_roles

Mode = Literal["tested", "sampled", "greedy"]
MODES = {
    "tested": native.ACTIONS_TESTED,
    "sampled": native.ACTIONS_SAMPLED,
    "greedy": native.ACTIONS_GREEDY,
}


def mode_of(mode: Mode) -> int:
    if mode not in MODES:
        raise ValueError(f"the mode is {mode!r}, but must be one of {', '.join(MODES)}")
    return MODES[mode]


def read_team(given: native.Team) -> tuple[list[Group], list[str]]:
    """Its groups and its agents' names. The library's struct ends before fields that it lacks."""
    team = native.Team()
    memmove(byref(team), byref(given), min(given.struct_size, sizeof(team)))
    groups = [
        Group(
            group.name.decode(),
            group.agent_count,
            group.observation_size,
            tuple(group.choice_sizes[: group.choice_count]),
            tuple(
                (group.control_low[i], group.control_high[i]) for i in range(group.control_count)
            ),
            tuple(
                EntityList(each.name.decode(), each.entity_size, each.max_count)
                for each in team.lists[: team.list_count]
                if each.group == index
            ),
        )
        for index, group in enumerate(team.groups[: team.group_count])
    ]
    agents = range(sum(group.agents for group in groups))
    return groups, [team.agent_names[i].decode() if team.agent_names else str(i) for i in agents]


class Policy:
    """`agents` has the agents' names, group after group, or their indices if they have none."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self.handle, config = c_void_p(), Config()
        library.e2c_policy_load(byref(self.handle), encode(path), config.handle)
        weakref.finalize(self, library.e2c_policy_destroy, self.handle).atexit = False
        self.groups, self.agents = read_team(library.e2c_policy_team(self.handle).contents)

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self.path,)

    @property
    def task(self) -> str | None:
        name: bytes | None = library.e2c_policy_task(self.handle)
        return name.decode() if name else None

    @property
    def verdicts(self) -> list[dict[str, Any]]:
        """Each that its file holds, the earliest first, with the `conditions` that it is for."""
        texts = takewhile(
            bool, (library.e2c_policy_verdict_json_at(self.handle, i) for i in count())
        )
        return [
            {
                **json.loads(text),
                "conditions": json.loads(library.e2c_policy_conditions_json_at(self.handle, i)),
            }
            for i, text in enumerate(texts)
        ]

    def agent(self, name: str | int = 0, mode: Mode = "tested") -> "Agent":
        """One agent, by its name or its index in `agents`. It takes and gives flat arrays."""
        if name not in self.agents and name not in range(len(self.agents)):
            raise KeyError(f"the policy has no agent {name!r}, but {', '.join(self.agents)}")
        index = self.agents.index(name) if isinstance(name, str) else name
        ends = np.cumsum([group.agents for group in self.groups])
        return Agent(self, int(np.searchsorted(ends, index, "right")), index, mode)

    def controller(self, env: Env, mode: Mode = "tested") -> "Controller":
        """All agents of an environment. It takes and gives values in that environment's form."""
        return Controller(self, env, mode)

    @property
    def monitor_episodes(self) -> int:
        """The test episodes that its monitor was fitted to; 0 if it has none."""
        return int(library.e2c_policy_monitor_episodes(self.handle))

    def export_c(self, path: str | os.PathLike[str], prefix: str = "policy") -> None:
        library.e2c_policy_export(self.handle, encode(path), encode(prefix))

    @property
    def actor_count(self) -> int:
        """One for each group where weights are shared, and else one for each agent."""
        return int(library.e2c_policy_actor_count(self.handle))

    def export_onnx(
        self, path: str | os.PathLike[str], actor: int | None = None, mode: Mode = "tested"
    ) -> None:
        """Writes one actor's graph. `actor` may be left out if there is only one."""
        if actor is None and self.actor_count > 1:
            raise ValueError(f"the policy has {self.actor_count} actors, so say which to export")
        library.e2c_policy_export_onnx(self.handle, encode(path), actor or 0, mode_of(mode))

    def to_torch(self) -> dict[str, Any]:
        """Each agent's actor as a torch.nn.Module. It needs the extra `torch`."""
        from .pytorch import load_policy

        file = self.path / "policy.safetensors" if self.path.is_dir() else self.path
        return dict(zip(self.agents, load_policy(str(file)), strict=True))


def load(path: str | os.PathLike[str]) -> Policy:
    """Opens a policy's file, a checkpoint, or the directory of a run."""
    return Policy(path)


class Action(NamedTuple):
    choices: NDArray[np.int32]
    controls: Floats


def checked(values: ArrayLike, kind: Any, size: int, what: str) -> NDArray[Any]:
    flat = np.ascontiguousarray(values, kind)
    if flat.size != size:
        raise ValueError(f"{what} has {flat.size} values, and the policy expects {size}")
    return flat


class Agent:
    """Call `reset` with a new seed for each episode, and then `act` or `skip` in each step."""

    def __init__(self, policy: Policy, group: int, index: int, mode: Mode) -> None:
        self.policy, self.group, self.handle = policy, policy.groups[group], c_void_p()
        library.e2c_agent_create_in_group(
            byref(self.handle), policy.handle, group, index, mode_of(mode)
        )
        weakref.finalize(self, library.e2c_agent_destroy, self.handle).atexit = False

    def reset(self, seed: int) -> None:
        library.e2c_agent_reset(self.handle, seed)

    def skip(self, waiting: bool = False) -> None:
        """For a step in which it is inactive. It keeps its memory only if it is `waiting`."""
        library.e2c_agent_skip(self.handle, waiting)

    def inputs(
        self, observation: ArrayLike, entities: Sequence[ArrayLike]
    ) -> tuple[list[Any], list[Any]]:
        """The arguments for the library, and the arrays that they point into."""
        lists = self.group.lists
        if len(entities) != len(lists):
            raise ValueError(f"the agent has {len(lists)} lists of entities, not {len(entities)}")
        flat = checked(observation, np.float32, self.group.observation_size, "the observation")
        rows = [
            checked(
                each, np.float32, len(np.asarray(each)) * own.entity_size, f"the list `{own.name}`"
            )
            for each, own in zip(entities, lists, strict=True)
        ]
        places = array(c_void_p, [each.ctypes.data for each in rows])
        return [flat.ctypes.data, places, array(c_uint32, [len(each) for each in rows])], [
            flat,
            *rows,
        ]

    def act(
        self,
        observation: ArrayLike,
        mask: ArrayLike | None = None,
        entities: Sequence[ArrayLike] = (),
    ) -> Action:
        """`entities` has an array of [count, entity_size] for each list of the agent's group."""
        group = self.group
        inputs, _arrays = self.inputs(observation, entities)
        action = Action(
            np.empty(len(group.choice_sizes), np.int32),
            np.empty(len(group.control_bounds), np.float32),
        )
        legal = None if mask is None else checked(mask, bool, sum(group.choice_sizes), "the mask")
        outputs = action.choices.ctypes.data, action.controls.ctypes.data
        library.e2c_agent_act_with_entities(
            *outputs, self.handle, *inputs, None if legal is None else legal.ctypes.data
        )
        return action

    def novelty(self, observation: ArrayLike, entities: Sequence[ArrayLike] = ()) -> float:
        """The monitor, once in each step: above 1, the verdict does not cover this observation."""
        (inputs, _arrays), value = self.inputs(observation, entities), c_float()
        library.e2c_agent_monitor(byref(value), self.handle, *inputs)
        return value.value


def shape_of(group: Group) -> Group:
    return replace(
        group, name="", agents=0, lists=[replace(each, max_count=0) for each in group.lists]
    )


class Controller:
    """Call `reset` with a new seed for each episode, and then `act` in each step."""

    def __init__(self, policy: Policy, env: Env, mode: Mode) -> None:
        kind = kind_of_env(env)
        self.team = (
            SingleAgent if kind is TupleTeam and policy.agents == [SingleAgent.NAME] else kind
        )(env)
        roles = find_roles(self.team, 0)
        groups = [role.group() for role in roles]
        if list(map(shape_of, groups)) != list(map(shape_of, policy.groups)):
            raise ValueError(f"the policy is for {policy.groups}, but the environment has {groups}")
        trained, found = ([group.name for group in each] for each in (policy.groups, groups))
        if any(name in trained and trained[i] != name for i, name in enumerate(found)):
            raise ValueError(f"the policy's groups come in the order {trained}, but here {found}")
        members = [
            (number, role, agent) for number, role in enumerate(roles) for agent in role.agents
        ]
        self.members = {
            agent: (role, Agent(policy, number, index, mode))
            for index, (number, role, agent) in enumerate(members)
        }

    def reset(self, seed: int) -> None:
        for _, agent in self.members.values():
            agent.reset(seed)

    def act(self, observations: Any, info: Any = None) -> Any:
        """Gives what `env.step` takes. `info` is needed if it holds the action masks."""
        seen, infos = self.team.by_agent(observations), self.team.infos(info or {})
        live, actions = set(self.team.live_agents()), {}
        for name, (role, agent) in self.members.items():
            if name not in live:
                agent.skip()
                continue
            legal, flat = (
                np.empty(sum(role.actions.choice_sizes), np.uint8),
                np.empty(role.observations.size, np.float32),
            )
            if role.actions.write_mask(legal, find_mask(seen[name], infos.get(name))):
                role.observations.write(flat, seen[name])
                actions[name] = role.actions.reader(
                    *agent.act(flat, legal, role.observations.entities(seen[name]))
                )()
            else:
                agent.skip(waiting=True)
                actions[name] = role.actions.any_action(None)
        return self.team.own_form(actions)
