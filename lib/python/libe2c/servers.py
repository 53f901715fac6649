"""Serves the requests in the frames of some instances, by resetting and stepping environments."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from .batch import Arrays, Batch, Simulator
from .instance import SEEDS, TeamInstance, cost_function, refuse_late_mask
from .native import REQUEST_RESET, REQUEST_STEP
from .observations import MASK
from .probe import Findings, close
from .recipe import Recipe
from .teams import (
    Env,
    SingleAgent,
    TupleTeam,
    check_reset,
    ending_of,
    find_roles,
    five_values,
)

Serve = Callable[[], None]


class InstanceFailed(Exception):
    """Its cause is what the environment raised. `index` is None if no one instance is to blame."""

    def __init__(self, index: int | None) -> None:
        self.index = index


def serve_batched(simulator: Simulator, findings: Findings, arrays: Arrays) -> Serve:
    batch, requests = Batch(findings.spec, arrays), arrays["request"]
    simulator.open(batch.size)

    def serve() -> None:
        try:
            for request, call in ((REQUEST_STEP, simulator.step), (REQUEST_RESET, simulator.reset)):
                which = np.flatnonzero(requests == request)
                if len(which):
                    call(batch, slice(None) if len(which) == batch.size else which)
        except Exception as error:
            raise InstanceFailed(None) from error

    return serve


def serve_single(envs: Sequence[Env], recipe: Recipe, findings: Findings, arrays: Arrays) -> Serve:
    """What TeamInstance does, for one agent whose steps may take only microseconds."""
    role = find_roles(SingleAgent(envs[0]), recipe.max_entities)[0]
    shape = role.observations.shape or ()
    observations = [row.reshape(shape) for row in arrays["observations"]]
    actions = list(map(role.actions.reader, arrays["choices"], arrays["controls"]))
    steps = [env.step for env in envs]
    requests, seeds = arrays["request"], arrays["seed"]
    rewards: Any = arrays["rewards"][:, 0].data
    terminated, truncated = arrays["terminated"][:, 0], arrays["truncated"][:, 0]
    costs = [
        (arrays["costs"][:, column], cost_function(cost.name, recipe.cost_source(cost.name)))
        for column, cost in enumerate(findings.spec.costs)
    ]

    def serve() -> None:
        try:
            for i, request in enumerate(requests.tolist()):
                if request == REQUEST_STEP:
                    values = steps[i](actions[i]())
                    try:
                        observations[i][...], rewards[i], ended, stopped, info = values
                    except (TypeError, ValueError):
                        observations[i][...], reward, ended, stopped, info = five_values(values)
                        rewards[i] = np.asarray(reward).item()
                    if ended or stopped:
                        terminated[i], truncated[i] = bool(ended), bool(stopped)
                    if costs:
                        for column, function in costs:
                            column[i] = function(envs[i], SingleAgent.NAME, info)
                elif request == REQUEST_RESET:
                    values = envs[i].reset(seed=seeds.item(i) % SEEDS)
                    observations[i][...], info = check_reset(values)
                else:
                    continue
                if info and MASK in info:
                    refuse_late_mask(info[MASK])
        except Exception as error:
            raise InstanceFailed(i) from error

    return serve


def serve_tuples(envs: Sequence[Env], recipe: Recipe, findings: Findings, arrays: Arrays) -> Serve:
    """The same for a team of tuples without costs."""
    role, batch = (
        find_roles(TupleTeam(envs[0]), recipe.max_entities)[0],
        Batch(findings.spec, arrays),
    )
    shape = len(role.agents), *(role.observations.shape or ())
    observations = [row.reshape(shape) for row in arrays["observations"]]
    actions = [
        list(map(role.actions.reader, *rows))
        for rows in zip(batch.choices, batch.controls, strict=True)
    ]
    requests, rewards = arrays["request"], list(batch.rewards)

    def serve() -> None:
        try:
            for i, request in enumerate(requests.tolist()):
                if request == REQUEST_STEP:
                    values = five_values(envs[i].step(tuple([read() for read in actions[i]])))
                    observations[i][...], rewards[i][...], ended, stopped, info = values
                    if ended is not False or stopped is not False:
                        batch.terminated[i], batch.truncated[i] = ending_of(ended, stopped)
                elif request == REQUEST_RESET:
                    values = envs[i].reset(seed=batch.seeds.item(i) % SEEDS)
                    observations[i][...], info = check_reset(values)
                else:
                    continue
                if info and MASK in info:
                    refuse_late_mask(info[MASK])
        except Exception as error:
            raise InstanceFailed(i) from error

    return serve


def serve_teams(envs: Sequence[Env], recipe: Recipe, findings: Findings, arrays: Arrays) -> Serve:
    assert findings.kind
    batch, requests = Batch(findings.spec, arrays), arrays["request"]
    roles = find_roles(findings.kind(envs[0]), recipe.max_entities)
    instances = [TeamInstance(env, recipe, findings, roles, batch, i) for i, env in enumerate(envs)]

    def serve() -> None:
        try:
            for i, request in enumerate(requests.tolist()):
                if request == REQUEST_STEP:
                    instances[i].step()
                elif request == REQUEST_RESET:
                    instances[i].reset()
        except Exception as error:
            raise InstanceFailed(i) from error

    return serve


def open_server(stack: ExitStack, recipe: Recipe, findings: Findings, arrays: Arrays) -> Serve:
    """Makes the environments for all rows of `arrays`, which `stack` will close."""
    envs = []
    for _ in arrays["request"] if findings.kind else [0]:
        envs.append(recipe.make_env())
        stack.callback(close, envs[-1])
    if findings.kind is None:
        return serve_batched(envs[0], findings, arrays)
    if len({id(getattr(env, "unwrapped", env)) for env in envs}) < len(envs):
        raise ValueError("make_env must make a new environment in each call; or pass envs=1")
    if findings.is_plain and findings.kind is SingleAgent:
        return serve_single(envs, recipe, findings, arrays)
    if findings.is_plain and not findings.spec.costs:
        return serve_tuples(envs, recipe, findings, arrays)
    return serve_teams(envs, recipe, findings, arrays)
