"""Actors, critics and normalisers in plain PyTorch, in double precision."""

import math
from collections.abc import Iterator
from statistics import median_low
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Categorical, Normal
from world import Group

WIDTH = 4

torch.set_default_dtype(torch.float64)


class Network:
    """A dense layer, a GRU and a head. It keeps what a rollout fed it, to replay with gradients."""

    def __init__(self, inputs: int, outputs: int, chance: Iterator[float]) -> None:
        self.dense, self.gru = nn.Linear(inputs, WIDTH), nn.GRUCell(WIDTH, WIDTH)
        self.head = nn.Linear(WIDTH, outputs)
        self.layers = nn.ModuleList([self.dense, self.gru, self.head])
        for name, tensor in self.layers.named_parameters():
            reach = 2 if name == "2.weight" else 1
            drawn = [round(reach * (2 * next(chance) - 1), 2) for _ in range(tensor.numel())]
            tensor.data = torch.tensor(drawn).view_as(tensor)
        # With round weights and whole inputs, rounding would decide a ReLU's side at exactly 0.
        self.dense.bias.data += 0.002
        self.optimiser = torch.optim.Adam(self.layers.parameters(), eps=1e-5)
        self.memory = torch.zeros(WIDTH)
        self.seen: list[tuple[Tensor, Tensor, Tensor]] = []

    def forward(self, inputs: Tensor, fresh: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """`inputs` is [instances][rows][size], and `fresh` is [instances][rows]."""
        hidden = self.dense(inputs).relu()
        memory = torch.where(fresh[..., None], 0, memory).expand_as(hidden)
        memory = self.gru(hidden.flatten(0, 1), memory.flatten(0, 1)).view_as(hidden)
        return self.head(memory), memory

    def peek(self, inputs: Tensor, fresh: Tensor) -> Tensor:
        return self.forward(inputs, fresh, self.memory)[0]

    def step(self, inputs: Tensor, fresh: Tensor) -> Tensor:
        self.seen.append((inputs, fresh, self.memory))
        outputs, self.memory = self.forward(inputs, fresh, self.memory)
        return outputs

    def replay(self, chunk: int) -> Tensor:
        """Each chunk starts from the memory that the rollout had there."""
        outputs = []
        for step, (inputs, fresh, then) in enumerate(self.seen):
            if step % chunk == 0:
                memory = then
            output, memory = self.forward(inputs, fresh, memory)
            outputs.append(output)
        return torch.stack(outputs)

    def descend(self, loss: Any, rate: float, longest: float) -> None:
        self.optimiser.zero_grad()
        loss.backward()
        for group in self.optimiser.param_groups:
            group["lr"] = rate
        trained = [tensor for group in self.optimiser.param_groups for tensor in group["params"]]
        nn.utils.clip_grad_norm_(trained, longest)
        self.optimiser.step()

    def parameters(self) -> dict[str, Tensor]:
        return dict(self.layers.named_parameters())

    def tensors(self) -> dict[str, Tensor]:
        return {name: tensor.detach().clone() for name, tensor in self.parameters().items()}


class Actor(Network):
    """An action is a vector: the choices, then the draws of the controls."""

    def __init__(self, group: Group, deviation: float, learned: bool, chance: Iterator[float]):
        super().__init__(group.observations, sum(group.choices) + group.controls, chance)
        self.group = group
        self.gain = 1.0  # Its share of the learning rate.
        self.log_std = torch.full((group.controls,), math.log(deviation), requires_grad=learned)
        if learned:
            self.optimiser.add_param_group({"params": [self.log_std]})

    def distributions(self, outputs: Tensor, masks: Tensor) -> tuple[list[Any], Any]:
        logits, means = torch.split(outputs, [masks.shape[-1], self.group.controls], -1)
        parts = torch.split(logits.masked_fill(masks == 0, -math.inf), list(self.group.choices), -1)
        controls = Normal(means, self.log_std.exp(), validate_args=False)
        return [Categorical(logits=part) for part in parts], controls

    def sample(self, outputs: Tensor, masks: Tensor, stream: Iterator[float]) -> Tensor:
        choices, controls = self.distributions(outputs, masks)
        action = [float((choice.probs.cumsum(0) <= next(stream)).sum()) for choice in choices]
        for mean, deviation in zip(controls.loc, controls.scale, strict=True):
            radius = math.sqrt(-2 * math.log(1 - next(stream)))
            action.append(float(mean + deviation * radius * math.cos(math.tau * next(stream))))
        return torch.tensor(action)

    def judge(self, outputs: Tensor, masks: Tensor, actions: Tensor) -> dict[str, Tensor]:
        choices, controls = self.distributions(outputs, masks)
        chosen = sum(choice.log_prob(actions[..., i]) for i, choice in enumerate(choices))
        chosen += controls.log_prob(actions[..., len(choices) :]).sum(-1)
        entropy = sum(choice.entropy() for choice in choices) + controls.entropy().sum(-1)
        return {"log_probability": chosen, "entropy": entropy}

    def barrier(self, outputs: Tensor, masks: Tensor, least_odds: float) -> Tensor:
        """It moves logits and means. A deviation is only its unit of length."""
        choices, controls = self.distributions(outputs, masks)
        overshoot = (controls.loc.abs() - 1).relu() / controls.scale.detach()
        squares: Tensor = 20 * overshoot.square().sum(-1)
        for choice, legal in zip(choices, masks.split(list(self.group.choices), -1), strict=True):
            count = legal.sum(-1, keepdim=True)
            shortfall = torch.where(legal > 0, (least_odds / count).log() - choice.logits, 0).relu()
            squares = squares + (shortfall.square() / count).sum(-1)
        return squares / 2

    def parameters(self) -> dict[str, Tensor]:
        return super().parameters() | {"log_std": self.log_std}


class Normaliser:
    """Fitted to the distinct values of each input, which here are too few to need sampling."""

    def __init__(self, size: int) -> None:
        self.shown: list[Tensor] = []
        self.centre, self.scale = torch.zeros(size), torch.ones(size)

    def __call__(self, raw: Tensor) -> Tensor:
        return ((raw - self.centre) * self.scale).asinh().clamp(-8, 8)

    @staticmethod
    def fit(column: Tensor) -> tuple[float, float]:
        distinct = set(column.tolist())
        centre = median_low(distinct)
        distances = [*sorted(abs(value - centre) for value in distinct), 0]
        reach = distances[max(int(0.875 * (len(distinct) - 1)) - 2, (len(distinct) - 1) // 2, 1)]
        return centre, 1.5 / reach if reach else 0

    def refit(self, rate: float) -> None:
        """Moves toward the fit. An input that was constant takes its scale at once."""
        centre, scale = torch.tensor([self.fit(column) for column in torch.cat(self.shown).T]).T
        if rate < 1:
            steered = self.scale > 0
            gap = ((1 - rate) * ((self.centre - centre) * scale).asinh()).sinh() / scale
            centre = torch.where(steered, centre + gap, self.centre)
            scale = torch.where(steered, self.scale.log().lerp(scale.log(), rate).exp(), scale)
        self.centre, self.scale = centre, scale
