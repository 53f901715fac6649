"""The team, the random streams, and an environment that plays back a tape whatever the actions."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

Frame = dict[str, Any]

INCREMENT, WORD = 0x9E3779B97F4A7C15, 2**64
SEED_TRAINING, SEED_ACTIONS = 3, 7


@dataclass(frozen=True)
class Group:
    agents: range
    observations: int
    choices: tuple[int, ...]
    controls: int


GROUPS = (Group(range(2), 3, (3,), 2), Group(range(2, 3), 2, (2, 3), 0))
GROUP_OF = [group for group in GROUPS for _ in group.agents]
AGENTS = len(GROUP_OF)
MAX_STEPS = 16


def mix(bits: int) -> int:
    bits %= WORD
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % WORD
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % WORD
    return bits ^ bits >> 31


def branch(seed: int, *path: int) -> int:
    for index in path:
        seed = mix(mix(seed + INCREMENT) + index * INCREMENT)
    return seed


def uniforms(stream: int) -> Iterator[float]:
    return ((mix(stream + n * INCREMENT) >> 40) / 2**24 for n in count(1))


def random_frame(chance: Iterator[float], instance: int, turn: int) -> Frame:
    """What one reset or step writes, in whole numbers."""

    def below(bound: int) -> int:
        return int(next(chance) * bound)

    def mask(size: int) -> list[int]:
        barred = below(3 * size)
        return [int(i != barred) for i in range(size)]

    # The first input keeps taking new values, the second has a sentinel that passes the
    # normaliser's bound, and the last is constant throughout the first rollout.
    observations = [
        [below(9 + 2 * turn), below(5) - 2 if below(12) else -9999, below(3)] for _ in range(2)
    ] + [[below(7) - 3, 2 + (turn > 12) * below(2)]]
    # Only the step limit ends the first instance's episodes. One reward is a glitch, and costs
    # die away.
    paid, ending = below(3) == 0, below(9) if instance else None
    glitch = 900 * ((instance, turn) == (0, 22))
    return {
        "observations": observations,
        "masks": [[legal for size in group.choices for legal in mask(size)] for group in GROUP_OF],
        "state": [below(5)],
        "keys": [below(3) for _ in range(AGENTS)],
        "active": [1, int(below(3) > 0), int(below(8) > 0)],
        "rewards": [paid * (below(9) - 2) + glitch * (agent == 0) for agent in range(AGENTS)],
        "costs": [max(below(20) - 17, 0) * (turn < 30) for _ in range(AGENTS)],
        "saliency": [below(4) for _ in range(AGENTS)],
        "terminated": [int(ending == 0)],
        "truncated": [int(ending == 1)],
    }


class Instance:
    """One instance, and its episode under way. Each reset and step puts a frame on its tape."""

    def __init__(self, index: int) -> None:
        self.index, self.chance = index, uniforms(index)
        self.tape: list[Frame] = []

    def advance(self) -> list[float]:
        """Returns each agent's entropy reward for the new frame."""
        self.frame = random_frame(self.chance, self.index, len(self.tape))
        self.tape.append(self.frame)
        rewards = [0.0] * AGENTS
        for agent, key in enumerate(self.frame["keys"]):
            if self.frame["active"][agent]:
                self.visits[agent, key] += 1
                rewards[agent] = (self.frame["saliency"][agent] or 1) / self.visits[agent, key]
        return rewards

    def reset(self, seed: int) -> None:
        self.seed, self.steps = seed, 0
        self.acted = [0] * AGENTS
        self.rewards: list[float] = []
        self.cost = 0
        self.visits: Counter[tuple[int, int]] = Counter()
        self.terminated = self.truncated = False
        self.advance()

    def step(self) -> list[float]:
        self.acted = self.frame["active"]
        novelty = self.advance()
        self.steps += 1
        self.rewards.append(sum(self.frame["rewards"]) / AGENTS)
        self.cost += sum(self.frame["costs"])
        self.terminated = bool(self.frame["terminated"][0])
        cut = bool(self.frame["truncated"][0]) or self.steps == MAX_STEPS
        self.truncated = cut and not self.terminated
        return novelty

    def action_stream(self, agent: int) -> Iterator[float]:
        return uniforms(branch(self.seed, SEED_ACTIONS, self.steps, agent))
