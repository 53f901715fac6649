"""The PettingZoo adapter, on an environment that uses all that the parallel API allows."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo import ParallelEnv

ROOT = Path(__file__).parents[2]
os.environ["E2C_LIBRARY"] = str(Path(os.environ.get("E2C_BUILD", ROOT / "build")) / "libe2c.so")
sys.path.append(str(ROOT / "examples/pettingzoo"))
import libe2c  # noqa: E402
from e2c_pettingzoo import train  # noqa: E402

SMALL = {"steps": 6000, "envs": 8, "rollout": 16, "episodes": 50, "validations": 0, "threads": 1}


class Crew(ParallelEnv):
    """Each agent earns 1 for acting on its cue. picker_1 leaves after two of the four steps."""

    def __init__(self):
        self.metadata = {"name": "crew"}
        self.possible_agents = ["picker_0", "pilot", "picker_1", "switcher"]

    def observation_space(self, agent):
        if agent.startswith("picker"):
            return spaces.Dict(observation=spaces.Discrete(2), action_mask=spaces.MultiBinary(3))
        return spaces.Box(0, 1, (2, 2) if agent == "pilot" else (1,))

    def action_space(self, agent):
        if agent.startswith("picker"):
            return spaces.Discrete(3, start=5)
        if agent == "pilot":
            return spaces.Box(0.1, 0.7, (1, 2), np.float64)
        return spaces.MultiDiscrete([2, 3])

    def reset(self, seed=None, options=None):
        self.random = np.random.RandomState(seed)
        self.agents = list(self.possible_agents)
        self.steps = 0
        return self.look()

    def look(self):
        self.cue = self.random.randint(2)
        seen = {
            agent: np.full(self.observation_space(agent).shape or 1, self.cue)
            for agent in self.agents
        }
        for agent in {"picker_0", "picker_1"} & set(seen):
            seen[agent] = {"observation": self.cue, "action_mask": np.array([1, 1, 0], np.int8)}
        infos = {agent: {"risk": 0.5} for agent in self.agents}
        infos["switcher"]["action_mask"] = (np.ones(2, np.int8), np.array([0, 0, 1], np.int8))
        return seen, infos

    def step(self, actions):
        assert sorted(actions) == sorted(self.agents)
        assert all(self.action_space(agent).contains(actions[agent]) for agent in actions)
        assert actions["picker_0"] != 7 and actions["switcher"][1] == 2, "an illegal action"
        answers = {agent: actions[agent] - 5 for agent in actions if agent.startswith("picker")}
        answers |= {"pilot": actions["pilot"][0, 1] > 0.4, "switcher": actions["switcher"][0]}
        rewards = {agent: float(answers[agent] == self.cue) for agent in actions}
        self.steps += 1
        terminated = {agent: agent == "picker_1" and self.steps == 2 for agent in actions}
        truncated = dict.fromkeys(actions, self.steps == 4)
        seen, infos = self.look()
        self.agents = [agent for agent in actions if not (terminated[agent] or truncated[agent])]
        return seen, rewards, terminated, truncated, infos


def test_unlike_agents_learn_with_masks_and_a_leaver(tmp_path):
    costs = {
        "risk": lambda env, agent, info: info["risk"],
        "pilot": lambda _, agent, __: agent == "pilot",
    }
    verdict = train(Crew, costs, {**SMALL, "limit.risk": 8}, tmp_path / "policy").verdict
    assert verdict["costs"] == {"risk": 7, "pilot": 4}
    assert verdict["met"]
    assert verdict["return"] > 3.2  # Of 3.5. Guessing earns 1.75.
    assert (tmp_path / "policy").exists()


@pytest.mark.parametrize(
    ("agents", "mean"),
    [(1, 40), ("pilot", 40), (2, 200), ("picker_1", 200), ("picker", 204), ("0-1+switcher", 4044)],
)
def test_a_limit_guards_the_agents_that_it_names(agents, mean):
    prices = {"picker_0": 1, "pilot": 10, "picker_1": 100, "switcher": 1000}
    settings = {**SMALL, "steps": 128, "limit.harm": 5000, "limit.harm.agents": agents}
    verdict = train(Crew, {"harm": lambda _, agent, __: prices[agent]}, settings).verdict
    assert verdict["constraints"][0]["mean"] == mean


def test_errors_arrive_as_exceptions():
    with pytest.raises(libe2c.Error, match="steps"):
        train(Crew, {}, {"stpes": 5})
    with pytest.raises(libe2c.Error, match="risk"):
        train(Crew, {"risk": lambda *_: float("nan")}, SMALL)
    with pytest.raises(ZeroDivisionError):
        train(Crew, {"risk": lambda *_: 1 / 0}, SMALL)
