"""Loads a policy file, or a checkpoint, into plain torch.nn modules. It needs the extra `torch`.

    actor = load_policy("policy.safetensors")[agent]
    memory = None  # At the start of each episode, and when the agent stops.
    outputs, memory = actor(observations, memory)  # Raw, [batch, observation_size].
    choices, controls = actor.act(outputs)  # Sampled or greedy, as it was tested.

An agent with lists takes a third argument, with a pair for each list: its raw entities as
[batch, slots, entity_size], and their counts as [batch].
"""

import json
from collections.abc import Sequence
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn

# For each format, the tensors that may scale a group's inputs, and whether asinh follows.
SCALES = {
    "1": {"observation_scale": False},
    "2": {"observation_asinh_scale": True, "observation_linear_scale": False},
}
CENTRES = {"1": "observation_mean", "2": "observation_centre"}
ONLY_FOR_TRAINING = {"observation_count", "observation_exact_mean", "observation_variance"}
LAYERS = {"dense": nn.Linear, "gru": nn.GRUCell}
OPERATIONS = {"normalise", "attention", *LAYERS, "head", "distribution"}


class Encoder(nn.Module):
    """Turns a list into each feature's largest value, and then its mean under attention."""

    WIDTH, HEADS, LARGEST_SCORE = 32, 4, 60

    def __init__(self, observation_size: int, entity_size: int) -> None:
        super().__init__()
        self.context = nn.Linear(observation_size, 2 * self.WIDTH)
        self.embed = nn.Linear(entity_size, self.WIDTH)
        self.features = nn.Linear(self.WIDTH, self.WIDTH)

    def forward(self, observations: Tensor, entities: Tensor, counts: Tensor) -> Tensor:
        used = torch.arange(entities.shape[-2])[:, None] < counts[..., None, None]
        shift, query = self.context(observations)[..., None, :].chunk(2, -1)
        hidden = (self.embed(entities.where(used, 0)) + shift).relu()
        features = self.features(hidden) * used
        scores = (query * features).unflatten(-1, (-1, self.HEADS)).sum(-2)
        weights = (scores.clamp(max=self.LARGEST_SCORE).exp() * used).tile(self.WIDTH // self.HEADS)
        peaks = nn.functional.pad(features, (0, 0, 0, 1)).amax(-2)
        return torch.cat([peaks, (weights * features).sum(-2) / (1 + weights.sum(-2))], -1)


class Actor(nn.Module):
    """One network, with its group's normaliser and action space."""

    observation_centre: Tensor
    observation_scale: Tensor
    entity_centre: Tensor
    entity_scale: Tensor
    bounds: Tensor

    def __init__(self, group: dict[str, Any], description: dict[str, Any]) -> None:
        super().__init__()
        self.sampled: bool = description["actions"] == "sampled"
        self.asinh = True
        self.cutoff = 0.0
        size = group["observation_size"]
        controls = len(group["controls"])
        self.choice_sizes: list[int] = group["choices"]
        self.register_buffer("observation_centre", torch.zeros(size))
        self.register_buffer("observation_scale", torch.ones(size))
        self.register_buffer("bounds", torch.tensor(group["controls"]).view(-1, 2), False)
        self.log_std = nn.Parameter(torch.zeros(controls)) if controls else None
        self.entity_sizes: list[int] = [each["entity_size"] for each in group.get("lists", [])]
        features = sum(self.entity_sizes)
        self.register_buffer("entity_centre", torch.zeros(features), features > 0)
        self.register_buffer("entity_scale", torch.ones(features), features > 0)
        self.encoder = nn.ModuleList(Encoder(size, each) for each in self.entity_sizes)
        size += 2 * Encoder.WIDTH * len(self.encoder)
        self.layers = nn.ModuleList()
        for layer in description["layers"].split("-"):
            kind = layer.rstrip("0123456789")
            if kind not in LAYERS:
                raise ValueError(f"the layer {layer} is of an unknown kind")
            width = int(layer.removeprefix(kind))
            self.layers.append(LAYERS[kind](size, width))
            size = width
        self.layers.append(nn.Linear(size, sum(self.choice_sizes) + controls))

    def forward(
        self,
        observations: Tensor,
        memory: dict[int, Tensor] | None = None,
        lists: Sequence[tuple[Tensor, Tensor]] = (),
    ) -> tuple[Tensor, dict[int, Tensor]]:
        """Takes one step. Gives the logits followed by the controls' means, and the new memory."""
        memory = dict(memory or {})
        values = (observations - self.observation_centre) * self.observation_scale
        values = values.asinh().clamp(-8, 8) if self.asinh else values.clamp(-5, 5)
        values = torch.cat([values, *self._encode(values, lists)], -1)
        *hidden, head = self.layers
        for index, layer in enumerate(hidden):
            if isinstance(layer, nn.GRUCell):
                values = memory[index] = layer(values, memory.get(index))
            else:
                values = layer(values).relu()
        return head(values), memory

    def act(self, outputs: Tensor, mask: Tensor | None = None) -> tuple[list[Tensor], Tensor]:
        """Gives the choices, and the controls in their own units, as the policy was tested."""
        return self.sample(outputs, mask) if self.sampled else self.greedy(outputs, mask)

    def greedy(self, outputs: Tensor, mask: Tensor | None = None) -> tuple[list[Tensor], Tensor]:
        """Gives each choice's likeliest legal alternative, and each control's mean."""
        logits, means = self._split(outputs, mask)
        return [part.argmax(-1) for part in logits], self._bound(means)

    def sample(self, outputs: Tensor, mask: Tensor | None = None) -> tuple[list[Tensor], Tensor]:
        """Draws from the library's distribution, with PyTorch's random numbers."""
        logits, draws = self._split(outputs, mask)
        choices = []
        for part in logits:
            weights = (part - part.amax(-1, keepdim=True)).exp()
            weights = weights.masked_fill(weights < self.cutoff, 0)
            choices.append(torch.distributions.Categorical(weights).sample())
        if self.log_std is not None:
            draws = draws + self.log_std.exp() * torch.randn_like(draws)
        return choices, self._bound(draws)

    def _encode(self, observations: Tensor, lists: Sequence[tuple[Tensor, Tensor]]) -> list[Tensor]:
        if len(lists) != len(self.encoder):
            raise ValueError(f"the agent has {len(self.encoder)} lists, not {len(lists)}")
        centres = self.entity_centre.split_with_sizes(self.entity_sizes)
        scales = self.entity_scale.split_with_sizes(self.entity_sizes)
        return [
            encoder(observations, ((entities - centre) * scale).asinh().clamp(-8, 8), counts)
            for encoder, (entities, counts), centre, scale in zip(
                self.encoder, lists, centres, scales, strict=True
            )
        ]

    def _split(self, outputs: Tensor, mask: Tensor | None) -> tuple[list[Tensor], Tensor]:
        count = sum(self.choice_sizes)
        logits, means = outputs[..., :count], outputs[..., count:]
        if mask is not None:
            logits = logits.masked_fill(mask == 0, -torch.inf)
        return list(logits.split_with_sizes(self.choice_sizes, -1)), means

    def _bound(self, draws: Tensor) -> Tensor:
        low, high = self.bounds.unbind(-1)
        return torch.lerp(low, high, (draws.clamp(-1, 1) + 1) / 2)


def under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """The tensors whose names start with `prefix`, by the rest of their names."""
    return {
        name.removeprefix(prefix): tensor
        for name, tensor in tensors.items()
        if name.startswith(prefix)
    }


def load_weights(
    actor: Actor, version: str, inputs: dict[str, Tensor], network: dict[str, Tensor]
) -> None:
    """Refuses a tensor that it does not know, which would otherwise be dropped without a word."""
    if actor.entity_sizes:
        network["entity_centre"] = inputs.pop("entity_centre")
        network["entity_scale"] = inputs.pop("entity_asinh_scale")
        # A file has no weight for an observation of size 0.
        network |= {name: each for name, each in actor.named_parameters() if each.numel() == 0}
    for scale, asinh in SCALES[version].items():
        if inputs.keys() - ONLY_FOR_TRAINING == {CENTRES[version], scale}:
            actor.asinh = asinh
            state = {
                "observation_centre": inputs[CENTRES[version]],
                "observation_scale": inputs[scale],
            }
            actor.load_state_dict(state | network)
            return
    raise ValueError(f"the tensors {sorted(inputs)} are no normaliser of format {version}")


def load_policy(path: str) -> list[Actor]:
    """Gives each agent's actor. Agents that share their weights get the same object."""
    with safe_open(path, framework="pt") as file:
        metadata = file.metadata() or {}
    version = metadata.get("e2c_format")
    if version is None or "policy" not in metadata:
        raise ValueError(f"{path} is not a libe2c policy")
    if version not in SCALES:
        raise ValueError(f"{path} has format {version}: use the package of its release")
    description = json.loads(metadata["policy"])
    needed = {each["kind"] for listed in description.get("operations", []) for each in listed}
    if unknown := sorted(needed - OPERATIONS):
        raise ValueError(f"{path} needs the operations {unknown}, which this loader does not know")
    tensors = load_file(path)
    actors: list[Actor] = []
    for number, group in enumerate(description["team"]["groups"]):
        users = group["agents"] if description["shared"] else 1
        for _ in range(group["agents"] // users):
            actor = Actor(group, description)
            network = under(f"actors.{number if description['shared'] else len(actors)}.", tensors)
            load_weights(actor, version, under(f"groups.{number}.", tensors), network)
            actor.cutoff = 0.0 if version == "1" else float(tensors["cutoff"])
            actors += [actor] * users
    return actors
