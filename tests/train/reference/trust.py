"""The trust region of one actor, over one update."""

import math

import torch
from networks import Actor
from schedule import Schedule
from torch import Tensor
from torch.distributions import kl_divergence

GOLDEN_SECTION = (math.sqrt(5) - 1) / 2


def sample_counts(active: Tensor, chunk: int) -> Tensor:
    """How often each of [steps][instances][agents] is in the sample that KL is measured on.

    In a rollout this small the sample has one sequence for each chunk of each instance. They come
    from chunks that lie a golden section apart, with all the agents of each.
    """
    steps, instances, agents = active.shape
    chunks = math.ceil(steps / chunk) * instances
    counts = torch.zeros(active.shape, dtype=torch.long)
    for sequence in range(chunks):
        draw, agent = divmod(sequence, agents)
        piece, instance = divmod(int(draw * GOLDEN_SECTION % 1 * chunks), instances)
        counts[piece * chunk : (piece + 1) * chunk, instance, agent] += 1
    return counts * active


class TrustRegion:
    """Made before the update and enforced after it, both without gradients."""

    def __init__(self, actor: Actor, masks: Tensor, active: Tensor, chunk: int) -> None:
        self.actor, self.masks, self.chunk = actor, masks, chunk
        self.counts = sample_counts(active, chunk)
        self.start = actor.tensors()
        self.choices, self.controls = actor.distributions(actor.replay(chunk), masks)

    def divergences(self) -> Tensor:
        choices, controls = self.actor.distributions(self.actor.replay(self.chunk), self.masks)
        each = kl_divergence(self.controls, controls).sum(-1)
        for before, after in zip(self.choices, choices, strict=True):
            each += kl_divergence(before, after)
        return each.flatten().repeat_interleave(self.counts.flatten())

    def enforce(self, now: Schedule, last_epoch_kl: float) -> Tensor:
        """Returns the divergences of the step that stands, before the deviations are bounded."""
        actor, log_std = self.actor, self.start["log_std"]
        longest = math.sqrt(now.radius / 4 / max(actor.group.controls, 1))
        hastened = ((actor.log_std - log_std) / actor.gain).clamp(-longest, longest)
        actor.log_std.copy_(log_std + hastened)

        def share_that_fits(kl: float) -> float:
            return math.sqrt(now.radius / 2 / kl)

        divergences = self.divergences()
        furthest = max(divergences.mean().item(), last_epoch_kl)
        actor.gain = min(actor.gain * min(max(share_that_fits(furthest), 0.3), 1.2), 1)
        while divergences.mean() > now.radius:
            share = share_that_fits(divergences.mean().item())
            for name, tensor in actor.parameters().items():
                tensor.copy_(self.start[name].lerp(tensor, share))
            divergences = self.divergences()

        actor.log_std.clamp_(now.log_floor, now.log_ceiling)
        return divergences
