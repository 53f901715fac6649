"""Each kind of environment, and what is passed on from it."""

import json
from pathlib import Path

import gymnasium
import lbforaging  # noqa: F401
import libe2c
import numpy as np
import pytest
from gymnasium import spaces
from libe2c import Limit
from mpe2 import simple_spread_v4
from pettingzoo.utils import BaseParallelWrapper, turn_based_aec_to_parallel
from toys import BRIEF, LEARNING, Crew, Crowd, Gamble, GamblingPair, Pointers, SafetyGamble, Turns

PRICES = {"picker_0": 1, "pilot": 10, "picker_1": 100, "switcher": 1000}
HARM = {"harm": lambda _env, agent, _info: PRICES[agent]}


def test_unlike_agents_learn_with_nested_masks_a_fixed_control_and_a_leaver():
    result = libe2c.train(Crew, limits={"risk": 8}, **LEARNING)
    assert result.costs == {"risk": 7}
    assert result.met
    assert result.mean_return > 3.2  # Of 3.5. Guessing earns 1.75.
    assert libe2c.load(result.directory).agents == ["picker_0", "picker_1", "pilot", "switcher"]


@pytest.mark.parametrize(
    ("agents", "mean"),
    [
        (1, 40),
        ("pilot", 40),
        ([2], 200),
        (["picker_1"], 200),
        ("picker", 204),
        ("0-1+switcher", 4044),
    ],
)
def test_a_limit_guards_the_agents_that_it_names(agents, mean):
    result = libe2c.train(Crew, costs=HARM, limits={"harm": Limit(5000, agents=agents)}, **BRIEF)
    assert result.limits["harm"]["mean"] == mean
    assert libe2c.evaluate(result.directory, Crew, costs=HARM).limits["harm"]["mean"] == mean


def test_results_and_errors_name_the_agents():
    result = libe2c.train(Crew, costs=HARM, limits={"harm": Limit(5000, each=True)}, **BRIEF)
    assert result.limits["harm[pilot]"]["mean"] == 40
    assert "harm[picker_1]" in (result.directory / "report.html").read_text()
    with pytest.raises(libe2c.Error, match=r"pilto.*picker_1, pilot"):
        libe2c.train(Crew, costs=HARM, limits={"harm": Limit(1, agents="pilto")}, **BRIEF)


def test_an_agent_with_an_empty_mask_waits_and_keeps_its_memory():
    limits = {"cost": Limit(100, agents=[7])}
    result = libe2c.train(
        Turns, limits=limits, keys={"actor.layers": "gru16"}, **{**LEARNING, "steps": 20000}
    )
    assert result.mean_return > 1.8  # Without memory, 1.
    assert result.limits["cost"]["mean"] == 28


@pytest.mark.parametrize("make_env", [Gamble, SafetyGamble])
@pytest.mark.parametrize("teacher", [None, lambda _env, _observation: 1])
def test_a_single_agents_cost_is_found(make_env, teacher):
    result = libe2c.train(make_env, limit=5, teacher=teacher, keys={"env.price": 0.5}, **BRIEF)
    assert result.mean_return > 0
    assert result.costs == {"cost": result.mean_return / 2}


def test_a_tuple_team_has_costs_of_the_team_and_of_each():
    result = libe2c.train(GamblingPair, limits={"own": Limit(99, agents="agent_1")}, **BRIEF)
    assert result.costs == {"cost": 2 * result.mean_return, "own": 55}
    assert result.limits["own"]["mean"] == 50


@pytest.mark.parametrize("make_env", [Gamble, GamblingPair])
def test_the_short_paths_for_plain_environments_change_no_bit(make_env):
    """A teacher that is never asked takes an environment the long way."""
    libe2c.train(make_env, out="short", costs=[], **BRIEF)
    libe2c.train(make_env, out="long", costs=[], teacher=print, keys={"teacher": False}, **BRIEF)
    tensors = [
        Path(run, "policy.safetensors").read_bytes().split(b"}}")[-1] for run in ("short", "long")
    ]
    assert len(tensors[0]) > 1000 and tensors[0] == tensors[1]


@pytest.mark.parametrize("base", [Gamble, GamblingPair])
@pytest.mark.parametrize("teacher", [None, print], ids=["short path", "long path"])
def test_a_mask_that_comes_late_is_never_ignored(base, teacher):
    class Late(base):
        def step(self, action):
            *values, info = super().step(action)
            return *values, {**info, "action_mask": [1, 0]} if self.steps == 3 else info

    with pytest.raises(ValueError, match="`action_mask` came that neither"):
        libe2c.train(Late, costs=[], teacher=teacher, keys={"teacher": False}, **BRIEF)


def test_a_sequence_is_a_list_of_entities():
    assert libe2c.train(Crowd, **LEARNING).mean_return > 0.95
    with pytest.raises(ValueError, match=r"`others` has . entities, and max_entities is 2"):
        libe2c.train(Crowd, max_entities=2, **BRIEF)


def test_a_teacher_is_cloned_and_tested():
    def teacher(env, observations):
        pilot = np.array([[0.3, 0.1 + 0.6 * env.cue]])
        switcher = {"lever": [env.cue, 2], "lamp": [1, 0]}
        return {
            "picker_0": 5 + env.cue,
            "picker_1": 5 + env.cue,
            "pilot": pilot,
            "switcher": switcher,
        }

    result = libe2c.train(Crew, teacher=teacher, **{**LEARNING, "steps": 3000})
    assert result.mean_return > 3.3
    assert libe2c.evaluate("teacher", Crew, teacher=teacher, episodes=20).mean_return == 3.5


@pytest.mark.parametrize(
    ("name", "action"),
    [("Pendulum-v1", [np.inf]), ("Pendulum-v1", [2.5]), ("CartPole-v1", 0.9), ("CartPole-v1", 2)],
)
def test_a_teachers_illegal_action_is_never_made_legal(name, action):
    with pytest.raises((libe2c.Error, ValueError), match="teacher"):
        libe2c.evaluate("teacher", lambda: gymnasium.make(name), teacher=lambda *_: action)


def test_a_game_of_turns_is_not_cut_off_at_its_cycles_under_a_wrapper():
    def make_env():
        return BaseParallelWrapper(turn_based_aec_to_parallel(simple_spread_v4.env(max_cycles=2)))

    assert libe2c.train(make_env, **BRIEF).data["episode_length"] == 6


def test_a_safety_filters_steps_are_counted():
    costs = {"guard": lambda env, _agent, _info: env.steps == 1, "cost": "cost"}
    result = libe2c.train(Gamble, costs=costs, safety_filter="guard", **BRIEF)
    assert result.data["filter"] == {"name": "guard", "share": 0.2}


def test_state_is_not_asked_of_a_task_that_is_over():
    class Fragile(Turns):
        def state(self):
            return [1 / len(self.agents)]

    assert libe2c.train(Fragile, **BRIEF).data["episode_length"] == 4


def test_a_batched_simulator_works_in_the_librarys_buffers():
    made = []
    result = libe2c.train(lambda: made.append(Pointers()) or made[-1], **LEARNING)
    assert result.costs == {"effort": 9, "time": 3}
    assert result.mean_return > 2.6  # Of 3. Standing still earns 1.5.
    observations = made[-1].batch.observations  # The run is over, and they are still safe to read.
    assert not observations.flags.owndata and set(np.unique(observations)) <= {-0.5, 0.5}
    assert libe2c.check(Pointers).faults == []


def test_state_and_the_time_limit_are_passed_on():
    class Counted(gymnasium.Wrapper):
        calls = 0

        def state(self):
            Counted.calls += 1
            return np.full(3, np.nan if Counted.calls > 50 else 0)

    with pytest.raises(libe2c.Error, match="state"):
        libe2c.train(lambda: Counted(Gamble()), **BRIEF)
    assert (
        libe2c.train(lambda: Counted(Gamble()), state=False, max_steps=3, **BRIEF).data[
            "episode_length"
        ]
        == 3
    )


@pytest.mark.parametrize(
    ("make_env", "name", "agents", "limit"),
    [
        (lambda: gymnasium.make("CartPole-v1"), "CartPole-v1", 1, 500),
        (lambda: gymnasium.make("Pendulum-v1"), "Pendulum-v1", 1, 200),
        (lambda: gymnasium.make("Taxi-v4"), "Taxi-v4", 1, 200),
        (
            lambda: gymnasium.make("Foraging-5x5-2p-1f-v3", disable_env_checker=True),
            "Foraging-5x5-2p-1f-v3",
            2,
            50,
        ),
        (simple_spread_v4.parallel_env, "simple_spread_v4", 3, 25),
    ],
)
def test_public_benchmarks_train_as_they_come(make_env, name, agents, limit):
    assert libe2c.probe.probe(libe2c.recipe.Recipe(make_env), {}).spec.max_steps == limit
    libe2c.train(make_env, out="run", **{**BRIEF, "episodes": 2})
    assert json.loads(Path("run/result.json").read_text())["task"] == name
    assert len(libe2c.load("run").agents) == agents


def test_the_checker_finds_an_environment_that_ignores_its_seed():
    class Unseeded(Crowd):
        def reset(self, seed=None, options=None):
            return super().reset()

    assert "a seed does not repeat" in libe2c.check(Unseeded).faults[0]


def gamble_with(**members):
    return type("Odd", (Gamble,), members)


@pytest.mark.parametrize(
    ("make_env", "why"),
    [
        (Gamble(), "function that makes"),
        (object, "is no environment"),
        (simple_spread_v4.env, "AEC"),
        (lambda: gymnasium.make_vec("CartPole-v1", 2), "vector"),
        (gamble_with(observation_space=spaces.Text(4)), "no fixed list of numbers"),
        (gamble_with(action_space=spaces.Box(-np.inf, np.inf, (1,))), "unbounded"),
        (gamble_with(action_space=spaces.Sequence(spaces.Discrete(2))), "no fixed size"),
        (gamble_with(observation_space=spaces.Box(0, 5, (3,))), "does not fit its space"),
        (gamble_with(reset=lambda self, seed: np.zeros(1)), "older Gym API"),
        (gamble_with(step=lambda self, action: (0, 0, False, {})), "4 values"),
        (lambda env=Gamble(): env, "a new environment in each call"),  # noqa: B008
    ],
)
def test_what_cannot_be_taken_says_why(make_env, why):
    with pytest.raises((TypeError, ValueError), match=why):
        libe2c.train(make_env, **BRIEF)


def test_a_cost_that_is_missing_is_never_taken_for_zero():
    with pytest.raises(libe2c.Error, match="no cost") as refusal:
        libe2c.train(Crowd, limit=1, **BRIEF)
    assert "give `costs`" in refusal.value.__notes__[0]
    with pytest.raises(KeyError, match="has no 'harm'"):
        libe2c.train(Gamble, costs=["harm"], limit=1, **BRIEF)
