"""Actors, critics and normalisers in plain PyTorch, in double precision."""

import math
from collections.abc import Iterator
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

    def tensors(self) -> dict[str, Tensor]:
        return {name: tensor.detach().clone() for name, tensor in self.layers.named_parameters()}


class Actor(Network):
    """An action is a vector: the choices, then the draws of the controls."""

    def __init__(self, group: Group, deviation: float, learned: bool, chance: Iterator[float]):
        super().__init__(group.observations, sum(group.choices) + group.controls, chance)
        self.group = group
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
        return {
            "log_probability": chosen + controls.log_prob(actions[..., len(choices) :]).sum(-1),
            "choice_entropy": torch.stack([choice.entropy() for choice in choices]).sum(0),
            "control_entropy": controls.entropy().sum(-1),
            "overshoot": (controls.loc.abs() - 1).relu().square().sum(-1),
        }

    def tensors(self) -> dict[str, Tensor]:
        return super().tensors() | {"log_std": self.log_std.detach().clone()}


class Normaliser:
    """Standardises by all that it was shown before the last `refresh`."""

    def __init__(self) -> None:
        self.shown: list[Tensor] = []
        self.mean, self.scale = torch.tensor(0.0), torch.tensor(1.0)

    def __call__(self, raw: Tensor) -> Tensor:
        return ((raw - self.mean) * self.scale).clamp(-5, 5)

    def refresh(self) -> None:
        deviation, self.mean = torch.std_mean(torch.cat(self.shown), 0, correction=0)
        self.scale = torch.where(deviation > 0, 1 / deviation, 0)
