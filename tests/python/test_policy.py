"""A loaded policy."""

import subprocess
import sys
from pathlib import Path

import libe2c
import numpy as np
import pytest
from toys import BRIEF, Crew, Crowd, Gamble, GamblingPair, Turns


@pytest.mark.parametrize("make_env", [Crew, Turns, Gamble, GamblingPair, Crowd])
def test_a_controller_acts_as_the_policy_did_in_its_test(make_env):
    """Greedy, as an environment is given only a part of each seed."""
    episodes = []

    class Watched(make_env):
        def reset(self, seed=None, options=None):
            episodes.append((seed, []))
            return super().reset(seed)

        def step(self, actions):
            episodes[-1][1].append(actions)
            return super().step(actions)

    libe2c.train(make_env, out="run", actions="greedy", keys={"actor.layers": "gru8"}, **BRIEF)
    libe2c.evaluate("run", Watched, envs=1, episodes=8)
    env = make_env()
    controller = libe2c.load("run").controller(env)
    assert len(episodes) > 8  # The package has had a look at the environment too.
    for seed, taken in episodes[-8:]:
        observations, info = env.reset(seed)
        controller.reset(seed)
        for expected in taken:
            actions = controller.act(observations, info)
            if make_env is Crew:
                assert actions["pilot"] == pytest.approx(expected["pilot"], abs=1e-5)
                actions["pilot"] = expected["pilot"]
            np.testing.assert_equal(actions, expected)
            observations, *_, info = env.step(actions)


def test_alike_groups_that_have_changed_places_are_refused():
    class Sides(Turns):
        def __init__(self, order=("left", "right")):
            self.metadata, self.possible_agents = {}, list(order)

        def reset(self, seed=None, options=None):
            self.agents = list(self.possible_agents)
            return dict.fromkeys(self.agents, np.zeros(1)), {}

        def step(self, actions):
            ended = dict.fromkeys(actions, True)
            return self.reset()[0], dict.fromkeys(actions, 0), ended, ended, {}

    policy = libe2c.load(libe2c.train(Sides, **BRIEF).directory)
    with pytest.raises(ValueError, match="in the order"):
        policy.controller(Sides(("right", "left")))
    with pytest.raises(libe2c.Error, match="in their order"):
        libe2c.evaluate(policy, Sides, keys={"env.order": ("right", "left")})


def test_an_agent_takes_flat_arrays_and_checks_them():
    policy = libe2c.load(libe2c.train(Crew, **BRIEF).directory)
    agent = policy.agent("picker_1")
    agent.reset(1)
    assert agent.act([1, 0], mask=[0, 0, 1]).choices.tolist() == [2]
    with pytest.raises(ValueError, match="3 values, and the policy expects 2"):
        agent.act([1, 0, 0])
    with pytest.raises(libe2c.Error, match="not finite"):
        agent.act([np.nan, 0])
    with pytest.raises(KeyError, match="pilot"):
        policy.agent("captain")
    with pytest.raises(ValueError, match="the policy is for"):
        policy.controller(Gamble())


def test_the_monitor_and_the_exports_are_within_reach():
    policy = libe2c.load(libe2c.train(Gamble, **{**BRIEF, "episodes": 200}).directory)
    agent = policy.agent()
    agent.reset(1)
    assert policy.monitor_episodes > 0
    assert agent.novelty([0]) < 1 < agent.novelty([1000])
    policy.export_c("policy.c", "gambler")
    policy.export_onnx("policy.onnx")
    assert (
        "gambler_act" in Path("policy.c").read_text()
        and b"libe2c" in Path("policy.onnx").read_bytes()
    )


def test_training_and_acting_import_only_numpy():
    program = """if True:
        import libe2c, sys
        libe2c.train("rover", out="run", steps=100, episodes=2, limit=None)
        policy = libe2c.load("run")
        policy.agent(3).act([0] * policy.groups[0].observation_size)
        assert not {"torch", "gymnasium", "pettingzoo"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", program], check=True)
