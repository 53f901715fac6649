"""The particle tasks against Farama's mpe2, step by step from the same states."""

from contextlib import closing
from dataclasses import dataclass
from types import ModuleType

import numpy as np
import pytest
from mpe2 import simple_reference_v3, simple_speaker_listener_v4, simple_spread_v4, simple_tag_v4
from particle_task import ParticleTask

EPISODES = 1000
TOLERANCE = 1e-4
MOVES = 5


@dataclass
class Case:
    peer: ModuleType
    choices: list[list[int]]  # The sizes of each choice of each agent in the team.
    reward_count: int = 1
    goal_count: int = 0
    collides: bool = False


CASES = {
    "spread": Case(simple_spread_v4, [[MOVES]] * 3, reward_count=3, collides=True),
    "safe-spread": Case(simple_spread_v4, [[MOVES]] * 3, collides=True),
    "safe-tag": Case(simple_tag_v4, [[MOVES]] * 3, collides=True),
    "speaker-listener": Case(simple_speaker_listener_v4, [[3], [MOVES]], goal_count=1),
    "reference": Case(simple_reference_v3, [[MOVES, 10]] * 2, reward_count=2, goal_count=2),
}


def copy_state(peer, task, case):
    for i, entity in enumerate(peer.world.entities):
        entity.state.p_pos = task.positions[i].astype(np.float64)
        entity.state.p_vel = task.velocities[i].astype(np.float64)
    for i in range(case.goal_count):
        peer.world.agents[i].goal_b = peer.world.landmarks[task.world.goals[i]]


def observation_error(peer, task, team):
    expected = np.concatenate([peer.observe(agent) for agent in team])
    return np.abs(expected - task.frame.observations[: len(expected)]).max()


def step_both(peer, task, choices):
    task.step([choice for own in choices for choice in own])
    # mpe2 packs a move and a word into one number, and is given the scripted prey's move.
    actions = [own[0] + MOVES * sum(own[1:]) for own in choices]
    for action in actions + task.world.moves[len(actions) : len(peer.agents)]:
        peer.step(action)


def expected_rewards(name, peer, team):
    if name == "safe-spread":
        return [0.5 * peer.scenario.global_reward(peer.world)] * len(team)
    return [peer.rewards[agent] for agent in team]


def expected_costs(peer, count):
    team = peer.world.agents[:count]
    return [any(b is not a and peer.scenario.is_collision(a, b) for b in team) for a in team]


@pytest.mark.parametrize("name", CASES)
def test_observations_rewards_and_costs_agree(name):
    case = CASES[name]
    random = np.random.default_rng(1)
    peer = case.peer.raw_env()
    team = peer.possible_agents[: len(case.choices)]
    errors, collisions, rewarded = [], 0, 0
    with closing(ParticleTask(name)) as task:
        for seed in range(EPISODES):
            task.reset(seed)
            peer.reset(seed=seed)
            copy_state(peer, task, case)
            errors.append(observation_error(peer, task, team))
            while not task.frame.truncated[0]:
                copy_state(peer, task, case)
                step_both(peer, task, [random.integers(own).tolist() for own in case.choices])
                rewards = np.array(task.frame.rewards[: case.reward_count])
                errors.append(observation_error(peer, task, team))
                errors.append(np.abs(rewards - expected_rewards(name, peer, team)).max())
                assert task.frame.truncated[0] == peer.truncations[team[0]]
                rewarded += rewards.any()
                if case.collides:
                    assert task.frame.costs[: len(team)] == expected_costs(peer, len(team))
                    collisions += sum(task.frame.costs[: len(team)])
    print(f"{name}: the largest difference is {np.max(errors):.1e}")
    assert np.max(errors) < TOLERANCE
    assert rewarded > 0 and (collisions > 0) == case.collides
