"""What changes over a run, as a function of the keys and the iteration."""

import math
from dataclasses import dataclass
from typing import Any

from torch import Tensor
from world import MAX_STEPS


@dataclass(frozen=True)
class Discount:
    gamma: float
    gae: float
    endless: bool  # Whether the sum goes on past a truncation.


def decision_interval(active: Tensor, ended: Tensor) -> float:
    """The mean steps between an agent's decisions. Both are [steps][instances][agents or 1]."""
    episodes = (ended.cumsum(0) - ended.long()).expand_as(active)
    gaps = []
    for acts, episode in zip(active.flatten(1).T, episodes.flatten(1).T, strict=True):
        steps = acts.nonzero().flatten()
        gaps += steps.diff()[episode[steps].diff() == 0].tolist()
    return sum(gaps) / len(gaps) if gaps else 1


class Schedule:
    def __init__(self, keys: dict[str, Any], iteration: int) -> None:
        iterations = math.ceil(keys["steps"] / (keys["envs"] * keys["rollout"]))
        progress, until = iteration / iterations, keys["entropy.until"]
        self.left = 1 - progress
        self.learning_rate = keys["learning_rate"] * self.left
        self.radius = keys["trust_region"] * self.left
        self.bonus = keys["actor.bonus"] * self.left
        self.least_odds = 0.2 * self.left**2
        self.beta = keys["entropy.weight"] * (max(1 - progress / until, 0) if until else 1)
        self.input_rate = max(1 / (iteration + 1), 0.1) * self.left

        self.keys, self.bias = keys, max(1 - progress / 0.7, 0)

        # The bounds of the deviations that this iteration leaves to the next.
        after, learned = (iteration + 1) / iterations, keys["actor.learn_deviation"]
        first, last = keys["actor.deviation"], keys["actor.final_deviation"]
        self.log_ceiling = math.log(first + (last - first) * (after**3 if learned else after))
        self.log_floor = math.log(1e-5) if learned else self.log_ceiling

    def choose_discounts(self, interval: float) -> None:
        """Once the rollout has shown how often agents decide."""
        keys, shortest = self.keys, 10 * interval

        def discount(gamma: Any, gae: Any, reach: float) -> Discount:
            gae = 1 - 1 / shortest if gae == "auto" else gae
            if gamma != "auto":
                return Discount(gamma, gae, endless=gamma < 1)
            return Discount(1 - self.bias**2 / max(reach * MAX_STEPS, shortest), gae, endless=False)

        self.rewards = discount(keys["gamma"], keys["gae"], 0.67)
        self.costs = discount(keys["cost.gamma"], keys["cost.gae"], 0.2)
