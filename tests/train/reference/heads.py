"""One value head: the advantages of its signal, and the moving scales that remove its units.

Tensors are [steps][instances][agents], or broadcast to that.
"""

import math

import torch
from schedule import Discount
from torch import Tensor
from world import AGENTS, MAX_STEPS

Batch = dict[str, Tensor]


def follow(average: Tensor, value: Tensor, rate: float, size: Tensor) -> Tensor:
    """A moving mean, for which no value but the first lies more than ten sizes away."""
    near = value.clamp(average - 10 * size, average + 10 * size)
    return value if rate == 1 else average.lerp(near, rate)


def with_teammates(own: Tensor, weight: float) -> Tensor:
    """For each agent, a mean in which each teammate's value counts `weight` times its own."""
    shares = torch.full((AGENTS, AGENTS), float(weight)).fill_diagonal_(1)
    return own @ (shares / shares.sum(0))


class Head:
    """The value is a potential, plus the critic's bent output times `deviation`, plus `mean`."""

    def __init__(self, bend_factor: float) -> None:
        self.bend_factor = bend_factor
        self.offset: Tensor | None = None
        self.size, self.distance, self.mean, self.deviation = torch.tensor([0.0, 0.0, 0.0, 1.0])
        self.bend = 0.0
        self.updates = self.outliers = 0

    def worth_of_one(self, time: Tensor, discount: Discount) -> Tensor:
        """The discounted sum of 1 in each step from `time` on."""
        if discount.endless:
            return torch.ones_like(time) / (1 - discount.gamma)
        ahead = torch.arange(MAX_STEPS, dtype=time.dtype)
        return (discount.gamma**ahead * (time[..., None] + ahead < MAX_STEPS)).sum(-1)

    def estimate(self, batch: Batch, discount: Discount, teammates: float) -> Batch:
        """From this head's `signal` and critic's outputs, `now` and `next`. Moves the scales."""
        signal, gamma, active = batch["signal"], discount.gamma, batch["active"] > 0
        offset = self.offset = signal.mean() if self.offset is None else self.offset
        potential = offset * self.worth_of_one(batch["time"], discount)
        next_potential = offset * self.worth_of_one(batch["time"] + 1, discount)
        guess, next_guess = (
            (batch[name] + self.bend * batch[name] ** 3) * self.deviation + self.mean
            for name in ("now", "next")
        )

        ended = batch["terminated"] | batch["truncated"]
        summing = ~(batch["terminated"] if discount.endless else ended)
        doubt = max(gamma ** max(MAX_STEPS, 12) - 0.3, 0) / 2
        values = potential + guess
        next_values = next_potential + next_guess * (1 - doubt * batch["truncated"])
        # Where the task pays, the entropy reward counts from its mean, and an ending costs nothing.
        fall = potential - gamma * summing * next_potential
        refund = batch["spared"] * (fall - offset)
        advantages = signal + refund + gamma * summing * next_values - values
        for step in reversed(range(len(advantages) - 1)):
            advantages[step] += gamma * discount.gae * ~ended[step] * advantages[step + 1]
        targets = advantages + guess
        advantages = with_teammates(advantages, teammates)

        # A signal that has died away, or is constant, leaves the scales as they are.
        shaped = signal + refund - fall
        divisor = self.size
        if self.updates == 0 or (signal.any() and shaped.std() > 1e-9):
            self.updates += 1
            rate, size = max(1 / self.updates, 0.1), advantages[active].abs().mean()
            spread = (targets - self.mean).square().mean().sqrt()
            divisor = self.size.lerp(size, rate)  # An outlier counts in full in its own rollout.
            self.outliers = self.outliers + 1 if rate < 1 and size > 10 * self.size else 0
            if self.outliers not in (1, 2):
                self.size = follow(self.size, size, rate, self.size)
                self.offset = follow(offset, signal.mean(), 0.1, self.size)
                distance = (targets - self.mean).abs().mean()
                self.distance = follow(self.distance, distance, rate, self.deviation)
                self.mean = follow(self.mean, targets.mean(), rate, self.deviation)
                self.deviation = follow(self.deviation, spread, rate, self.deviation)
                tails = (self.deviation / self.distance).item() - math.sqrt(math.pi / 2)
                self.bend = self.bend_factor * max(tails, 0) ** 2
        return {
            "advantages": 0.7 * (advantages - advantages[active].mean()) / divisor,
            "targets": (targets - self.mean) / self.deviation,
            "values": values,
        }
