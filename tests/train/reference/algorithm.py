"""E2C with a team limit and a fixed multiplier, one minibatch an epoch.

Batches are [steps][instances][agents], with a last axis for the value heads: the task's, the
entropy reward's if it has its own, and the cost's.
"""

import math
from collections import defaultdict
from statistics import fmean
from typing import Any

import torch
from networks import Actor, Network, Normaliser
from torch import Tensor
from world import AGENTS, GROUPS, MAX_STEPS, SEED_TRAINING, Group, Instance, branch, uniforms

Batch = dict[str, Tensor]


class Run:
    def __init__(self, keys: dict[str, Any]) -> None:
        self.keys = keys
        self.iterations = math.ceil(keys["steps"] / (keys["envs"] * keys["rollout"]))
        self.instances = [Instance(i) for i in range(keys["envs"])]
        self.own_head = keys["entropy.mix"] == "advantage"
        self.joint = keys["critic.input"] == "joint"
        self.heads = 2 + self.own_head
        self.gamma, self.gae = (
            torch.tensor([keys[name]] * (self.heads - 1) + [keys[f"cost.{name}"]])
            for name in ("gamma", "gae")
        )
        self.normalisers, self.context = [Normaliser() for _ in GROUPS], Normaliser()
        self.value_mean, self.value_deviation = torch.zeros(self.heads), torch.ones(self.heads)
        self.history: dict[str, list[Tensor]] = defaultdict(list)
        self.first_entropy = self.log_gain = 0.0

        chance = uniforms(keys["seed"] + len(self.instances))
        deviation, learned = keys["actor.deviation"], keys["actor.learn_deviation"]
        self.actors = [Actor(group, deviation, learned, chance) for group in GROUPS]
        outputs = self.heads * (AGENTS if self.joint else 1)
        shapes = [(sum(len(g.agents) * (g.observations + 1) for g in GROUPS) + 2, outputs)]
        if not self.joint:
            summary = sum(group.observations + 1 for group in GROUPS) + 2
            shapes = [(summary + group.observations + 1, outputs) for group in GROUPS]
        self.critics = [Network(*shape, chance) for shape in shapes]

    def read(self, field: str, group: Group | None = None) -> Tensor:
        rows = [each.frame[field] for each in self.instances]
        if group:
            rows = [[row[agent] for agent in group.agents] for row in rows]
        return torch.tensor(rows, dtype=torch.float64)

    def views(self) -> list[Tensor]:
        return [
            normaliser(self.read("observations", group)) * self.read("active", group)[..., None]
            for group, normaliser in zip(GROUPS, self.normalisers, strict=True)
        ]

    def raw_context(self) -> Tensor:
        time = torch.tensor([[each.steps - each.truncated] for each in self.instances])
        return torch.cat([self.read("state"), time], -1)

    def critic_inputs(self) -> list[Tensor]:
        views, context = self.views(), self.context(self.raw_context())
        absent = 1 - self.read("active")
        if self.joint:
            return [torch.cat([*(view.flatten(1) for view in views), absent, context], -1)[:, None]]
        members = [
            torch.cat([view, absent[:, group.agents, None]], -1)
            for group, view in zip(GROUPS, views, strict=True)
        ]
        summary = torch.cat([*(rows.mean(1) for rows in members), context], -1)[:, None]
        return [torch.cat([summary.expand(-1, rows.shape[1], -1), rows], -1) for rows in members]

    def by_agent(self, outputs: Tensor) -> Tensor:
        return outputs.reshape(*outputs.shape[:-2], -1, self.heads)

    def values(self, peek: bool) -> Tensor:
        fresh = torch.tensor([[each.steps == 0] for each in self.instances])
        outputs = [
            self.by_agent((critic.peek if peek else critic.step)(inputs, fresh))
            for critic, inputs in zip(self.critics, self.critic_inputs(), strict=True)
        ]
        return torch.cat(outputs, 1) * self.value_deviation + self.value_mean

    def act(self) -> Batch:
        record = {}
        for index, (actor, view) in enumerate(zip(self.actors, self.views(), strict=True)):
            agents, masks = actor.group.agents, self.read("masks", actor.group)
            fresh = torch.tensor([[not each.acted[a] for a in agents] for each in self.instances])
            outputs = actor.step(view, fresh)
            actions = torch.stack(
                [
                    actor.sample(outputs[i, row], masks[i, row], each.action_stream(agent))
                    for i, each in enumerate(self.instances)
                    for row, agent in enumerate(agents)
                ]
            ).view(*fresh.shape, -1)
            record[f"masks{index}"], record[f"actions{index}"] = masks, actions
            record[f"old{index}"] = actor.judge(outputs, masks, actions)["log_probability"]
            active = self.read("active", actor.group) > 0
            self.normalisers[index].shown.append(self.read("observations", actor.group)[active])
        self.context.shown.append(self.raw_context())
        return record | {"active": self.read("active"), "values": self.values(peek=False)}

    def step(self, beta: float) -> Batch:
        def shared(field: str, teammates: float) -> Tensor:
            own = self.read(field)
            return own + teammates * (own.sum(1, keepdim=True) - own)

        novelty = torch.tensor([each.step() for each in self.instances]) * (beta > 0)
        reward = shared("rewards", self.keys["reward.teammates"]) / AGENTS
        cost = shared("costs", self.keys["cost.teammates"])
        signals = [reward, novelty, cost] if self.own_head else [reward + beta * novelty, cost]
        flags = {
            name: torch.tensor([getattr(each, name) for each in self.instances], dtype=torch.bool)
            for name in ("terminated", "truncated", "quiet")
        }
        doubt = 0.5 * (self.gamma ** max(MAX_STEPS, 12) - 0.3).clamp(min=0)
        following = self.values(peek=True) * (1 - doubt * flags["truncated"][:, None, None])
        return flags | {"signals": torch.stack(signals, -1), "next": following}

    def play(self, iteration: int, beta: float) -> tuple[Batch, dict[str, float]]:
        seed = branch(self.keys["seed"], SEED_TRAINING, iteration, 1)
        for i, each in enumerate(self.instances if iteration == 0 else []):
            each.reset(branch(seed, i, 0), cut=MAX_STEPS * i // len(self.instances))
        for network in (*self.actors, *self.critics):
            network.seen.clear()
        records, returns, costs = [], [], []
        for step in range(self.keys["rollout"]):
            records.append(self.act() | self.step(beta))
            for i, each in enumerate(self.instances):
                if each.complete:
                    returns.append(sum(each.rewards))
                    costs.append(each.cost)
                if each.terminated or each.truncated:
                    each.reset(branch(seed, i, step + 1))
        batch = {name: torch.stack([record[name] for record in records]) for name in records[0]}
        return batch, {"return": fmean(returns), "cost/risk": fmean(costs)}

    def advantages(self, batch: Batch) -> Tensor:
        terminated = batch["terminated"][..., None, None]
        goes_on = ~(terminated | batch["truncated"][..., None, None])
        result = batch["signals"] + self.gamma * batch["next"] * ~terminated - batch["values"]
        for step in reversed(range(len(result) - 1)):
            result[step] += self.gamma * self.gae * goes_on[step] * result[step + 1]
        return result

    def faded(self, name: str, value: Tensor) -> Tensor:
        """The mean over iterations, of which each counts 0.9 of the next."""
        self.history[name].insert(0, value)
        weights = torch.tensor([0.9**age for age in range(len(self.history[name]))])
        return weights @ torch.stack(self.history[name]) / weights.sum()

    def pop_art(self, targets: Tensor) -> Tensor:
        rows = targets.flatten(0, 2)
        mean, square = self.faded("mean", rows.mean(0)), self.faded("square", rows.square().mean(0))
        deviation = (square - mean**2 + 1e-4 * square).sqrt()
        for critic in self.critics:
            weight = critic.head.weight.view(-1, self.heads, critic.head.in_features)
            bias = critic.head.bias.view(-1, self.heads)
            weight *= (self.value_deviation / deviation)[:, None]
            bias.copy_((bias * self.value_deviation + self.value_mean - mean) / deviation)
        self.value_mean, self.value_deviation = mean, deviation
        return (targets - mean) / deviation

    def lagrangian_terms(self, advantages: Tensor, active: Tensor, beta: float) -> Tensor:
        variance, mean = torch.var_mean(advantages[active > 0], 0, correction=0)
        deviation = self.faded("variance", variance).sqrt()
        size = self.faded("size", advantages[active > 0].abs().mean(0))
        rarity = (math.sqrt(2 / math.pi) * deviation / size)[-1].clamp(1, 30).item()
        price = self.keys["multiplier.initial"] * rarity
        weights = torch.tensor([1, *[beta] * self.own_head, -price])
        standardised = (advantages - mean) / deviation
        return standardised * weights / weights.square().sum().sqrt()

    def train_actor(self, index: int, batch: Batch, terms: Tensor, left: float) -> Batch:
        """One gradient step. Returns measurements of each action taken, from before the step."""
        keys, actor = self.keys, self.actors[index]
        active = batch["active"][..., actor.group.agents] > 0
        outputs = actor.replay(keys["chunk"])
        now = actor.judge(outputs, batch[f"masks{index}"], batch[f"actions{index}"])
        now = {name: values[active] for name, values in now.items()}
        ratio = (now["log_probability"] - batch[f"old{index}"][active]).exp()
        terms = terms[:, :, actor.group.agents][active]
        outside = terms[:, -1] * (not keys["cost.clipped"])
        inside = terms.sum(-1) - outside
        held = ratio.clamp(1 - keys["clip"], 1 + keys["clip"])
        objective = torch.minimum(ratio * inside, held * inside) + ratio * outside
        entropy = now["choice_entropy"] + now["control_entropy"]
        bonus = keys["actor.bonus"] * left * math.exp(self.log_gain)
        loss = (0.05 * now["overshoot"] - objective - bonus * entropy).mean()
        actor.descend(loss, keys["learning_rate"] * left, keys["gradient_norm"])
        return {
            "losses/policy_loss": -objective,
            "losses/entropy": entropy,
            "losses/approx_kl": ratio - 1 - ratio.log(),
            "losses/clipfrac": (ratio != held).double(),
            "choice_entropy": now["choice_entropy"],
        }

    def train_critic(self, index: int, targets: Tensor, beta: float, left: float) -> None:
        keys, critic = self.keys, self.critics[index]
        targets = targets if self.joint else targets[:, :, GROUPS[index].agents]
        errors = self.by_agent(critic.replay(keys["chunk"])) - targets
        weights = torch.tensor([1, *[beta] * self.own_head, 1])
        loss = (weights * errors.square() / 2).sum(-1).mean()
        critic.descend(loss, keys["learning_rate"] * left, keys["gradient_norm"])

    def prepare_next(self, iteration: int, choice_entropy: float) -> None:
        keys = self.keys
        self.first_entropy = self.first_entropy or choice_entropy
        held = keys["actor.hold"] * (1 - iteration / self.iterations) ** 2
        self.log_gain = min(max(self.log_gain + held - choice_entropy / self.first_entropy, 0), 5)
        first, last = keys["actor.deviation"], keys["actor.final_deviation"]
        scheduled = first + (last - first) * (iteration + 1) / self.iterations
        for actor in [] if keys["actor.learn_deviation"] else self.actors:
            actor.log_std[:] = math.log(scheduled / math.hypot(1, keys["multiplier.initial"]))
        for normaliser in (*self.normalisers, self.context):
            normaliser.refresh()

    def iterate(self, iteration: int) -> dict[str, float]:
        """Returns some of the library's metrics."""
        keys, progress = self.keys, iteration / self.iterations
        beta, until = keys["entropy.weight"], keys["entropy.until"]
        beta *= max(1 - progress / until, 0) if until else 1
        with torch.no_grad():
            batch, metrics = self.play(iteration, beta)
            if self.own_head:
                beta *= 0.1 + 0.9 * batch["quiet"].double().mean().item()
            advantages = self.advantages(batch)
            targets = self.pop_art(advantages + batch["values"])
            terms = self.lagrangian_terms(advantages, batch["active"], beta)
        for _ in range(keys["epochs"]):
            seen = [self.train_actor(i, batch, terms, 1 - progress) for i in range(len(GROUPS))]
            for index in range(len(self.critics)):
                self.train_critic(index, targets, beta, 1 - progress)
        for name in seen[0]:
            metrics[name] = torch.cat([each[name] for each in seen]).mean().item()
        self.prepare_next(iteration, metrics.pop("choice_entropy"))
        return metrics | {"entropy_weight": beta}
