"""Finds out what an environment is, from its spaces and from one step of one copy."""

import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from . import native
from .batch import Cost, Spec
from .observations import find_mask, kind_of
from .recipe import Arguments, Recipe
from .teams import (
    COST,
    ByAgent,
    Env,
    Role,
    SingleAgent,
    Team,
    TupleTeam,
    find_roles,
    name_of,
)


@dataclass(frozen=True)
class Findings:
    spec: Spec
    kind: type[Team] | None = None  # None for a batched simulator.
    infos: Mapping[str, bool] = field(default_factory=dict)  # Each number, and if it is the team's.
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)  # For `limit.NAME.agents`.
    is_plain: bool = False  # Alike agents that never leave, and observe only a Box.

    def with_costs(self, recipe: Recipe, limited: Iterable[str]) -> "Findings":
        """Unless the recipe names them, they are `cost` and whatever else a limit is on."""
        if self.kind is None:
            return self
        found = [name for name in dict.fromkeys([COST, *limited]) if name in self.infos]
        wanted = found if recipe.costs is None else recipe.cost_names()
        names = [name for name in wanted if name != recipe.safety_filter]
        costs = []
        for name in [*names, recipe.safety_filter] if recipe.safety_filter else names:
            source = recipe.cost_source(name)
            costs.append(Cost(name, isinstance(source, str) and self.infos.get(source, False)))
        return replace(
            self, spec=replace(self.spec, costs=costs, filter=bool(recipe.safety_filter))
        )

    def name_agents(self, terms: str) -> str:
        """The library orders agents by group, so it is given their names in place of indices."""
        names: list[str] = []
        for term in map(str.strip, terms.split("+")):
            span = re.fullmatch(r"(\d+)\s*-\s*(\d+)", term)
            ends = span.groups() if span else ()
            is_range = (
                span and all(end in self.aliases for end in ends) and int(ends[0]) <= int(ends[1])
            )
            for each in map(str, range(int(ends[0]), int(ends[1]) + 1)) if is_range else [term]:
                names += self.aliases.get(each, [each])
        return "+".join(names)


def close(env: Env) -> None:
    if hasattr(env, "close"):
        env.close()


def may_be_tuple_team(env: Env) -> bool:
    spaces = env.observation_space, env.action_space
    return all(kind_of(s) == "Tuple" for s in spaces) and len({len(s.spaces) for s in spaces}) == 1


def kind_of_env(env: Env) -> type[Team]:
    if hasattr(env, "agent_iter"):
        raise TypeError(
            "this is a PettingZoo AEC environment: use its parallel_env, or for one that takes "
            "turns, pettingzoo.utils.turn_based_aec_to_parallel"
        )
    if hasattr(env, "possible_agents"):
        return Team
    if hasattr(env, "num_envs"):
        raise TypeError(
            "this is a vector of environments, which resets them by itself. libe2c must choose "
            "each episode's seed, so return one environment, and use `workers` to step in parallel"
        )
    if not (hasattr(env, "observation_space") and hasattr(env, "action_space")):
        raise TypeError(
            f"{type(env).__name__} is no environment: it has neither `possible_agents`, as in "
            "PettingZoo, nor an observation and an action space, nor a libe2c.Spec as `spec`"
        )
    return TupleTeam if may_be_tuple_team(env) else SingleAgent


def name_of_env(env: Env) -> str:
    given = getattr(getattr(env, "spec", None), "id", None)
    given = given or (getattr(env, "metadata", None) or {}).get("name")
    name = str(given or type(getattr(env, "unwrapped", env)).__name__)
    return name.encode()[: native.MAX_NAME].decode(errors="ignore")


def takes_turns(env: Env) -> bool:
    """Whether it is PettingZoo's parallel form of a game of turns, under any wrappers."""
    while env is not None and "turn_based" not in type(env).__name__:
        env = getattr(env, "__dict__", {}).get("env")
    return env is not None


def time_limit_of(env: Env) -> int:
    """From where Gymnasium, PettingZoo's families or lbforaging keep it; else 0."""
    inner = getattr(env, "unwrapped", env)
    places = [
        (getattr(env, "spec", None), "max_episode_steps"),
        (env, "_max_episode_steps"),
        (inner, "_max_episode_steps"),
    ]
    if not takes_turns(env):  # There a cycle is many steps.
        places += [(inner, "max_cycles"), (getattr(inner, "env", None), "max_cycles")]
    limits = (getattr(holder, name, None) for holder, name in places)
    return next(
        (int(n) for n in limits if isinstance(n, numbers.Integral) and 0 < int(n) < 2**32), 0
    )


def state_size_of(env: Env) -> int:
    try:
        size = np.size(env.state()) if callable(getattr(env, "state", None)) else 0
    except NotImplementedError:
        return 0
    if size > native.MAX_SIZE:
        raise ValueError(
            f"state() has {size} values, and the most is {native.MAX_SIZE}: pass state=False"
        )
    return int(size)


def aliases_of(team: Team, roles: Sequence[Role]) -> dict[str, Sequence[str]]:
    """An agent's number, or else its index; and a stem that several groups share."""
    agents = team.all_agents()
    aliases: dict[str, Sequence[str]] = {}
    for role in roles:
        if role.name != role.stem:
            aliases[role.stem] = [each.name for each in roles if each.stem == role.stem]
    if [str(agent) for role in roles for agent in role.agents] != list(map(str, agents)):
        aliases |= {str(index): [name_of(agent)] for index, agent in enumerate(agents)}
    for index, agent in enumerate(agents):
        aliases.pop(name_of(agent), None)
        if str(agent).isdigit() and (str(agent) != str(index) or str(agent) in aliases):
            aliases[str(agent)] = [name_of(agent)]
    return aliases


def check_observation(role: Role, agent: object, observation: object) -> None:
    """The steps of a run only copy a Box, and NumPy would repeat a value to fill it."""
    try:
        role.observations.write(np.empty(role.observations.size, np.float32), observation)
    except ValueError as error:
        raise ValueError(f"{name_of(agent)}: an observation does not fit its space") from error


def take_a_step(team: Team, roles: Sequence[Role]) -> tuple[bool, ByAgent]:
    """Whether there was a mask, and the step's infos."""
    observations, infos = team.reset(0)
    masks = {a: find_mask(observations[a], infos.get(a)) for a in team.live_agents()}
    role_of = {agent: role for role in roles for agent in role.agents}
    for agent in masks:
        check_observation(role_of[agent], agent, observations[agent])
    actions = {agent: role_of[agent].actions.any_action(mask) for agent, mask in masks.items()}
    observations, *_, infos = team.step(actions)
    later = [find_mask(observations[agent], infos.get(agent)) for agent in observations]
    return any(mask is not None for mask in [*masks.values(), *later]), infos


def has_reward_for_each(env: Env, max_entities: int) -> bool:
    """One agent's spaces may be tuples too."""
    team = SingleAgent(env)
    observations, infos = team.reset(0)
    action = find_roles(team, max_entities)[0].actions.any_action(
        find_mask(observations[team.NAME], infos[team.NAME])
    )
    return hasattr(env.step(action)[1], "__len__") or hasattr(
        getattr(env, "unwrapped", env), "n_agents"
    )


def examine(env: Env, recipe: Recipe) -> Findings:
    if isinstance(getattr(env, "spec", None), Spec):
        if recipe != Recipe(recipe.make_env):
            raise TypeError("a batched simulator describes itself in its Spec, and in no options")
        return Findings(env.spec)
    kind = kind_of_env(env)
    if kind is TupleTeam and not has_reward_for_each(env, recipe.max_entities):
        kind = SingleAgent
    team = kind(env)
    roles = find_roles(team, recipe.max_entities)
    masked, infos = take_a_step(team, roles)
    spec = Spec(
        name_of_env(env),
        [role.group() for role in roles],
        max_steps=time_limit_of(env) if recipe.max_steps is None else recipe.max_steps,
        state_size=state_size_of(env) if recipe.state else 0,
        agent_rewards=True,
        masks=masked or (kind is Team and any(role.actions.has_choices for role in roles)),
        teacher=recipe.teacher is not None,
        agent_names=[name_of(agent) for role in roles for agent in role.agents],
    )
    numbers_seen = {
        key: team.is_shared(info, key)
        for agent in team.all_agents()
        for info in [infos.get(agent, {})]
        for key, value in info.items()
        if isinstance(value, numbers.Real | np.bool_)
        or (isinstance(value, np.ndarray) and value.size == 1)
    }
    is_plain = kind is not Team and len(roles) == 1 and roles[0].observations.shape is not None
    is_plain &= not (spec.masks or spec.teacher or spec.state_size)
    return Findings(spec, kind, numbers_seen, aliases_of(team, roles), is_plain)


def probe(recipe: Recipe, arguments: Arguments) -> Findings:
    recipe = recipe.bound(arguments)
    env = recipe.make_env()
    try:
        return examine(env, recipe)
    finally:
        close(env)
