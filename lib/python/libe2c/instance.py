"""One copy of an environment of any kind, and the frame that it serves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .batch import Batch, GroupArrays
from .native import add_note
from .observations import find_mask
from .probe import Findings
from .recipe import CostFunction, Recipe
from .teams import ByAgent, Env, Role

SEEDS = 2**32  # NumPy's older generators, which many environments use, take no more.


def cost_function(name: str, source: str | CostFunction) -> CostFunction:
    if not isinstance(source, str):
        return source

    def read(_env: Env, agent: Any, info: Mapping[str, Any]) -> float:
        if source not in info:
            raise KeyError(
                f"the info of {agent} has no {source!r}. If that means no cost, say so: "
                f"costs={{{name!r}: lambda env, agent, info: info.get({source!r}, 0)}}"
            )
        value = info[source]
        return value.item() if isinstance(value, np.ndarray) else value  # type: ignore[no-any-return]

    return read


def refuse_late_mask(mask: Any) -> None:
    """The library was told that there are no masks, so it would draw forbidden actions."""
    if mask is not None:
        raise ValueError(
            "an `action_mask` came that neither the first reset nor the first step had: give one "
            "in each reset, even if it allows everything"
        )


class Seat:
    """One agent's part of one frame."""

    def __init__(self, role: Role, arrays: GroupArrays, at: tuple[int, int], index: int) -> None:
        self.role, self.index = role, index
        self.flat = arrays.observations[at]
        shape = role.observations.shape
        self.box = None if shape is None else self.flat.reshape(shape)
        self.action = role.actions.reader(arrays.choices[at], arrays.controls[at])
        self.mask, self.is_masked = arrays.masks[at], False
        self.advice = arrays.teacher_choices[at], arrays.teacher_controls[at]
        self.lists = [
            (name, slots[at], arrays.entity_counts[name][at[0], at[1], ...])
            for name, slots in arrays.entities.items()
        ]

    def observe(self, observation: Any) -> None:
        self.role.observations.write(self.flat, observation)
        found = self.role.observations.entities(observation)
        for (name, slots, count), entities in zip(self.lists, found, strict=True):
            if len(entities) > len(slots):
                raise ValueError(
                    f"the list `{name}` has {len(entities)} entities, "
                    f"and max_entities is {len(slots)}"
                )
            slots[: len(entities)] = entities
            count[...] = len(entities)


class TeamInstance:
    def __init__(
        self,
        env: Env,
        recipe: Recipe,
        findings: Findings,
        roles: Sequence[Role],
        batch: Batch,
        row: int,
    ) -> None:
        assert findings.kind
        self.team, self.batch, self.row = findings.kind(env), batch, row
        self.teacher, self.has_masks = recipe.teacher, findings.spec.masks
        self.seats: dict[Any, Seat] = {}
        for role in roles:
            for member, agent in enumerate(role.agents):
                self.seats[agent] = Seat(
                    role, batch.groups[role.name], (row, member), len(self.seats)
                )
        self.rewards, self.active, self.waiting = (
            batch.rewards[row],
            batch.active[row],
            batch.waiting[row],
        )
        self.state = batch.state[row] if findings.spec.state_size else None
        self.costs = [
            (batch.costs[cost.name][row, ...], source, cost_function(cost.name, source))
            for cost in findings.spec.costs
            for source in [recipe.cost_source(cost.name)]
        ]
        self.live: Sequence[Any] = []
        self.all_act = True

    def reset(self) -> None:
        observations, infos = self.team.reset(self.batch.seeds.item(self.row) % SEEDS)
        self.live = list(self.team.live_agents())
        self.observe(self.live, observations, infos)

    def step(self) -> None:
        seats = self.seats
        actions = {agent: seats[agent].action() for agent in self.live}
        observations, rewards, terminated, truncated, infos = self.team.step(actions)
        for agent, reward in rewards.items():
            self.rewards[seats[agent].index] = reward
        if self.costs:
            self.charge(infos)
        acted = self.live
        self.live = seen = [
            agent
            for agent in self.team.live_agents()
            if not (terminated.get(agent) or truncated.get(agent))
        ]
        if not seen:
            # Those whose time ran out stay active, so that their last observation gets a value.
            stopped = [agent for agent in acted if not terminated.get(agent)]
            (self.batch.truncated if stopped else self.batch.terminated)[self.row] = True
            seen = [agent for agent in stopped if agent in observations]
        self.observe(seen, observations, infos)

    def charge(self, infos: ByAgent) -> None:
        """An agent that has not acted counts too, if its info holds the cost."""
        env, acted = self.team.env, set(self.live)
        for values, source, function in self.costs:
            for agent, seat in self.seats.items():
                info = infos.get(agent, {})
                if agent in acted or source in info:
                    values[seat.index if values.ndim else ...] = function(env, agent, info)

    def observe(self, agents: Sequence[Any], observations: ByAgent, infos: ByAgent) -> None:
        if not self.all_act or len(agents) < len(self.seats):
            self.active[:] = self.waiting[:] = False
            self.active[[self.seats[agent].index for agent in agents]] = True
            self.all_act = len(agents) == len(self.seats)
        for agent in agents:
            seat, observation = self.seats[agent], observations[agent]
            if seat.box is None:
                seat.observe(observation)
            else:
                seat.box[...] = observation
            mask = find_mask(observation, infos.get(agent))
            if mask is not None or seat.is_masked:
                if not self.has_masks:
                    refuse_late_mask(mask)
                seat.is_masked = mask is not None
                if not seat.role.actions.write_mask(seat.mask, mask) and self.live:
                    self.active[seat.index] = self.all_act = False
                    self.waiting[seat.index] = True
        if self.state is not None:
            self.state[:] = self.read_state()
        if self.teacher and self.live and self.batch.teach[self.row]:
            advice = self.team.by_agent(
                self.teacher(self.team.env, self.team.own_form(observations))
            )
            for agent, seat in self.seats.items():
                if self.active[seat.index]:
                    seat.role.actions.write(*seat.advice, advice[agent])

    def read_state(self) -> Any:
        """A task that is over may have destroyed what state() reads, and nothing follows it."""
        if self.batch.terminated[self.row]:
            return 0
        try:
            return np.ravel(self.team.env.state())
        except Exception as error:
            add_note(error, "libe2c: to go without the environment's state(), pass state=False")
            raise
