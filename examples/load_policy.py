"""Loads a libe2c policy file, or a checkpoint, into plain torch.nn modules.

    python load_policy.py policy.safetensors

Needs the packages torch and safetensors. As a module:

    actor = load_policy("policy.safetensors")[agent]
    memory = None  # At the start of each episode.
    outputs, memory = actor(observations, memory)  # Raw, [batch, observation_size].
    choices, controls = actor.greedy(outputs)
"""

import json
import sys
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn


class Actor(nn.Module):
    """One network, with its group's normaliser and action space."""

    observation_mean: Tensor
    observation_scale: Tensor
    bounds: Tensor

    def __init__(self, group: dict[str, Any], layers: str) -> None:
        super().__init__()
        size = group["observation_size"]
        controls = len(group["controls"])
        self.choice_sizes: list[int] = group["choices"]
        self.register_buffer("observation_mean", torch.zeros(size))
        self.register_buffer("observation_scale", torch.ones(size))
        self.register_buffer("bounds", torch.tensor(group["controls"]).view(-1, 2), False)
        self.log_std = nn.Parameter(torch.zeros(controls)) if controls else None
        self.layers = nn.ModuleList()
        for layer in layers.split("-"):
            kind = layer.rstrip("0123456789")
            width = int(layer.removeprefix(kind))
            self.layers.append({"dense": nn.Linear, "gru": nn.GRUCell}[kind](size, width))
            size = width
        self.layers.append(nn.Linear(size, sum(self.choice_sizes) + controls))

    def forward(
        self, observations: Tensor, memory: dict[int, Tensor] | None = None
    ) -> tuple[Tensor, dict[int, Tensor]]:
        """Takes one step. Gives the logits followed by the controls' means, and the new memory."""
        memory = dict(memory or {})
        values = ((observations - self.observation_mean) * self.observation_scale).clamp(-5, 5)
        *hidden, head = self.layers
        for index, layer in enumerate(hidden):
            if isinstance(layer, nn.GRUCell):
                values = memory[index] = layer(values, memory.get(index))
            else:
                values = layer(values).relu()
        return head(values), memory

    def greedy(self, outputs: Tensor, mask: Tensor | None = None) -> tuple[list[Tensor], Tensor]:
        """Gives each choice's likeliest legal alternative, and the controls in their own units."""
        count = sum(self.choice_sizes)
        logits, means = outputs[..., :count], outputs[..., count:]
        if mask is not None:
            logits = logits.masked_fill(mask == 0, -torch.inf)
        choices = [part.argmax(-1) for part in logits.split_with_sizes(self.choice_sizes, -1)]
        low, high = self.bounds.unbind(-1)
        return choices, torch.lerp(low, high, (means.clamp(-1, 1) + 1) / 2)


def load_policy(path: str) -> list[Actor]:
    """Gives each agent's actor. Agents that share their weights get the same object."""
    with safe_open(path, framework="pt") as file:
        description = json.loads(file.metadata()["policy"])
    tensors = load_file(path)
    actors: list[Actor] = []
    for number, group in enumerate(description["team"]["groups"]):
        users = group["agents"] if description["shared"] else 1
        for _ in range(group["agents"] // users):
            actor = Actor(group, description["layers"])
            own = f"actors.{number if description['shared'] else len(actors)}."
            state = {}
            for name in actor.state_dict():
                prefix = f"groups.{number}." if name.startswith("observation") else own
                state[name] = tensors[prefix + name]
            actor.load_state_dict(state)
            actors += [actor] * users
    return actors


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: load_policy.py POLICY")
    team = load_policy(sys.argv[1])
    print(f"{len(team)} agents; the first acts on\n{team[0]}")
