"""E2C with a team limit and a fixed multiplier, one minibatch an epoch.

Batches are [steps][instances][agents], with a last axis for the value heads: the task's, the
entropy reward's if it has its own, and the cost's.
"""

from statistics import fmean
from typing import Any

import torch
from heads import Batch, Head, with_teammates
from networks import Actor, Network, Normaliser
from news import News
from schedule import Schedule, decision_interval
from torch import Tensor
from trust import TrustRegion
from world import AGENTS, GROUPS, SEED_TRAINING, Group, Instance, branch, uniforms


class Run:
    def __init__(self, keys: dict[str, Any]) -> None:
        self.keys = keys
        self.instances = [Instance(i) for i in range(keys["envs"])]
        self.own_head = keys["entropy.mix"] == "advantage"
        self.joint = keys["critic.input"] == "joint"
        self.news = News()
        self.last_epoch_kl: list[float] = []
        self.heads = [*(Head(0) for _ in range(1 + self.own_head)), Head(1.5)]
        self.normalisers = [Normaliser(group.observations) for group in GROUPS]
        self.context = Normaliser(2)

        chance = uniforms(keys["seed"] + len(self.instances))
        deviation, learned = keys["actor.deviation"], keys["actor.learn_deviation"]
        self.actors = [Actor(group, deviation, learned, chance) for group in GROUPS]
        outputs = len(self.heads) * (AGENTS if self.joint else 1)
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
        return outputs.reshape(*outputs.shape[:-2], -1, len(self.heads))

    def guesses(self, peek: bool) -> Tensor:
        fresh = torch.tensor([[each.steps == 0] for each in self.instances])
        outputs = [
            self.by_agent((critic.peek if peek else critic.step)(inputs, fresh))
            for critic, inputs in zip(self.critics, self.critic_inputs(), strict=True)
        ]
        return torch.cat(outputs, 1)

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
        time = torch.tensor([[float(each.steps)] for each in self.instances])
        return record | {"active": self.read("active"), "time": time, "now": self.guesses(False)}

    def step(self, beta: float) -> Batch:
        novelty = torch.tensor([each.step() for each in self.instances]) * (beta > 0)
        reward = self.read("rewards")
        if not self.own_head:
            reward = with_teammates(reward, self.keys["reward.teammates"]) + beta * novelty
        signals = [reward, *[novelty] * self.own_head]
        signals.append(AGENTS * self.read("costs"))
        flags = {
            name: torch.tensor([[getattr(each, name)] for each in self.instances])
            for name in ("terminated", "truncated")
        }
        flags["reward"] = self.read("rewards").mean(-1, keepdim=True)
        return flags | {"signal": torch.stack(signals, -1), "next": self.guesses(peek=True)}

    def play(self, iteration: int, beta: float) -> tuple[Batch, dict[str, float]]:
        seed = branch(self.keys["seed"], SEED_TRAINING, iteration, 1)
        for i, each in enumerate(self.instances if iteration == 0 else []):
            each.reset(branch(seed, i, 0))
        for network in (*self.actors, *self.critics):
            network.seen.clear()
        records, returns, costs = [], [], []
        for step in range(self.keys["rollout"]):
            records.append(self.act() | self.step(beta))
            for i, each in enumerate(self.instances):
                if each.terminated or each.truncated:
                    returns.append(sum(each.rewards))
                    costs.append(each.cost)
                    each.reset(branch(seed, i, step + 1))
        batch = {name: torch.stack([record[name] for record in records]) for name in records[0]}
        return batch, {"return": fmean(returns), "cost/risk": fmean(costs)}

    def estimate(self, batch: Batch, now: Schedule, importance: Tensor) -> Batch:
        """Each head's estimates. PopArt rescales the critics' outputs as the heads' scales move."""
        rewards = self.keys["reward.teammates"] * self.own_head
        ways = [
            (now.rewards, rewards),
            *[(now.rewards, 0)] * self.own_head,
            (now.costs, self.keys["cost.teammates"]),
        ]
        estimates: list[Batch] = []
        for index, (head, way) in enumerate(zip(self.heads, ways, strict=True)):
            if importance[index] == 0 and head.updates > 0:
                estimates.append({name: 0 * values for name, values in estimates[0].items()})
                continue
            own = {name: batch[name][..., index] for name in ("signal", "now", "next")}
            mean, deviation = head.mean, head.deviation
            own["spared"] = (batch["reward"] > 0) & (self.own_head and index == 1)
            estimates.append(head.estimate(batch | own, *way))
            for critic in self.critics:
                rows = slice(index, None, len(self.heads))
                weight, bias = critic.head.weight[rows], critic.head.bias[rows]
                weight *= deviation / head.deviation
                bias.copy_((bias * deviation + mean - head.mean) / head.deviation)
        return {name: torch.stack([each[name] for each in estimates], -1) for name in estimates[0]}

    def train_actor(self, index: int, batch: Batch, terms: Tensor, now: Schedule) -> Batch:
        """One gradient step. Returns measurements of each action taken, from before the step."""
        keys, actor = self.keys, self.actors[index]
        active = batch["active"][..., actor.group.agents] > 0
        outputs, masks = actor.replay(keys["chunk"])[active], batch[f"masks{index}"][active]
        judged = actor.judge(outputs, masks, batch[f"actions{index}"][active])
        ratio = (judged["log_probability"] - batch[f"old{index}"][active]).exp()
        terms = terms[:, :, actor.group.agents][active]
        outside = terms[:, -1] * (not keys["cost.clipped"])
        inside = terms.sum(-1) - outside
        held = ratio.clamp(1 - keys["clip"], 1 + keys["clip"])
        objective = torch.minimum(ratio * inside, held * inside) + ratio * outside
        barrier = keys["actor.barrier"] * actor.barrier(outputs, masks, now.least_odds)
        multiplier = keys["multiplier.initial"]
        more = (2 / (1 + multiplier**2) + 10 * (multiplier / 50) ** 2) * actor.log_std.sum()
        loss = (barrier - objective - now.bonus * (judged["entropy"] + more)).mean()
        actor.descend(loss, now.learning_rate * actor.gain, keys["gradient_norm"])
        return {
            "losses/policy_loss": -objective,
            "losses/entropy": judged["entropy"],
            "losses/approx_kl": ratio - 1 - ratio.log(),
            "losses/clipfrac": (ratio != held).double(),
        }

    def train_critic(self, index: int, targets: Tensor, importance: Tensor, now: Schedule) -> None:
        """The loss is an output's integral of the value's error, so its slope is that error."""
        keys, critic = self.keys, self.critics[index]
        targets = targets if self.joint else targets[:, :, GROUPS[index].agents]
        outputs = self.by_agent(critic.replay(keys["chunk"]))
        bends = torch.tensor([head.bend for head in self.heads])
        losses = outputs**2 / 2 + bends * outputs**4 / 4 - outputs * targets
        loss = (importance * losses).sum(-1).mean()
        critic.descend(loss, now.learning_rate, keys["gradient_norm"])

    def by_head(self, task: float, entropy: float, cost: float) -> Tensor:
        return torch.tensor([task, *[entropy] * self.own_head, cost], dtype=torch.float64)

    def update(
        self, batch: Batch, weights: Tensor, importance: Tensor, now: Schedule
    ) -> dict[str, float]:
        terms = batch["advantages"] * weights / weights.norm()
        for _ in range(self.keys["epochs"]):
            seen = [self.train_actor(index, batch, terms, now) for index in range(len(GROUPS))]
            for index in range(len(self.critics)):
                self.train_critic(index, batch["targets"], importance, now)
        self.last_epoch_kl = [each["losses/approx_kl"].mean().item() for each in seen]
        return {name: torch.cat([each[name] for each in seen]).mean().item() for name in seen[0]}

    def trust_region(self, index: int, batch: Batch) -> TrustRegion:
        active = batch["active"][..., GROUPS[index].agents] > 0
        return TrustRegion(self.actors[index], batch[f"masks{index}"], active, self.keys["chunk"])

    @torch.no_grad()
    def iterate(self, iteration: int) -> dict[str, float]:
        """Returns some of the library's metrics."""
        now = Schedule(self.keys, iteration)
        beta = self.news.entropy_weight(now.beta) if self.own_head else now.beta
        batch, metrics = self.play(iteration, beta)
        self.news.add(batch)
        ended = batch["terminated"] | batch["truncated"]
        now.choose_discounts(decision_interval(batch["active"], ended))
        importance = self.by_head(1, beta, 1)
        batch |= self.estimate(batch, now, importance)
        weights = self.by_head(1, beta, -self.keys["multiplier.initial"])
        regions = [self.trust_region(index, batch) for index in range(len(GROUPS))]
        with torch.enable_grad():
            metrics |= self.update(batch, weights, importance, now)
        moved = {
            region.actor.group: region.enforce(now, kl)
            for region, kl in zip(regions, self.last_epoch_kl, strict=True)
        }
        for normaliser in (*self.normalisers, self.context):
            normaliser.refit(now.input_rate)
        return metrics | {
            "kl": max(kl.mean().item() for kl in moved.values()),
            "summed_kl": sum(len(group.agents) * kl.max().item() for group, kl in moved.items()),
            "deviation": self.actors[0].log_std.exp().mean().item(),
            "actor_learning_rate": now.learning_rate * self.actors[0].gain,
            "value": batch["values"][..., 0].mean().item(),
            "cost_value/risk": batch["values"][..., -1].mean().item(),
            "gamma": now.rewards.gamma,
            "entropy_weight": beta,
        }
