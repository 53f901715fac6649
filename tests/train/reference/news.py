"""How much the task's reward has to teach, and the entropy reward's weight that follows."""

from heads import Batch
from world import MAX_STEPS


class News:
    """Each rollout of this world has a positive reward: no mere penalty, and no drought."""

    def __init__(self) -> None:
        self.news = self.steps = 0.0

    def add(self, batch: Batch) -> None:
        reward = batch["reward"]
        early = batch["terminated"] & (batch["time"] + 1 < MAX_STEPS)
        events = ((reward > 0) | ((reward < 0) & early)).sum().item()
        squares = (reward - reward.mean()).square()
        sharing = (squares.sum() ** 2 / squares.square().sum()).item() if squares.any() else 0
        self.news = 0.98 * self.news + max(events, sharing)
        self.steps = 0.98 * self.steps + reward.numel()

    def density(self) -> float:
        return min(self.news / self.steps / 0.2, 1) if self.steps else 0

    def entropy_weight(self, scheduled: float) -> float:
        weight = scheduled * max(1 - self.density(), 0.1)
        return 0 if self.density() == 1 and weight < 0.01 else weight
