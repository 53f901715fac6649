"""Writes fixture.json, which test_reference.c holds the library against.

python fixture.py > fixture.json
"""

import json
from typing import Any

import torch
from algorithm import Run
from networks import WIDTH, Network

ITERATIONS = 7

# Every key that bears on the update, so that a change of defaults leaves the fixture valid.
DEFAULT_FORM = {
    "method": "e2c-team",
    "limit": 100,  # Never broken, which would keep the deviations from narrowing.
    "seed": 5,
    "steps": 192,
    "envs": 4,
    "rollout": 6,
    "chunk": 4,
    "epochs": 4,
    "minibatches": 1,
    "validations": 0,
    "actor.layers": f"dense{WIDTH}-gru{WIDTH}",
    "actor.shared": True,
    "actor.deviation": 0.7,
    "actor.final_deviation": 0.1,
    "actor.learn_deviation": True,
    "actor.bonus": 0.05,
    "actor.barrier": 0.2,
    "critic.layers": f"dense{WIDTH}-gru{WIDTH}",
    "critic.input": "pooled",
    "optimiser": "adam",
    "precision": "single",
    "replay": 0,
    "learning_rate": 0.02,
    "gamma": "auto",
    "gae": "auto",
    "trust_region": 0.03,
    "clip": 0.1,
    "gradient_norm": 1,
    "reward.teammates": 0.6,
    "cost.gamma": "auto",
    "cost.gae": 0.5,
    "cost.discounted": False,
    "cost.clipped": True,
    "cost.teammates": 0.25,
    "multiplier.rule": "pid",
    "multiplier.initial": 0.8,
    "multiplier.rate": 0,
    "multiplier.proportional": 0,
    "multiplier.derivative": 0,
    "multiplier.max": 20,
    "entropy.weight": 0.9,
    "entropy.until": 0.5,  # The weight reaches 0 before the last iteration.
    "entropy.mix": "advantage",
    "entropy.estimator": "count",
    "entropy.saliency": True,
}

PAPER_FORM = DEFAULT_FORM | {
    "steps": 1200,
    "actor.final_deviation": 10,  # A ceiling that rises leaves the deviation free.
    "actor.bonus": 0,
    "actor.barrier": 0.01,
    "critic.input": "joint",
    "gamma": 0.97,
    "gae": 0,
    "reward.teammates": 1,
    "cost.gamma": 0.7,
    "cost.gae": 0,
    "cost.discounted": True,
    "cost.clipped": False,
    "cost.teammates": 1,
    "multiplier.rule": "gradient",
    "entropy.weight": 0.3,
    "entropy.until": 0,
    "entropy.mix": "reward",
}

SCHEDULED_FORM = DEFAULT_FORM | {
    "actor.learn_deviation": False,
    "trust_region": 0.015,
    "gamma": 1,
    "cost.gamma": 0.9,
}


def flat(values: torch.Tensor) -> list[float]:
    return [round(value, 7) for value in values.flatten().tolist()]


def weights(run: Run) -> list[dict[str, list[float]]]:
    networks: list[Network] = [*run.actors, *run.critics]
    return [{name: flat(values) for name, values in each.tensors().items()} for each in networks]


def compute() -> dict[str, Any]:
    fixture: dict[str, Any] = {"forms": []}
    for keys in (DEFAULT_FORM, PAPER_FORM, SCHEDULED_FORM):
        run = Run(keys)
        form = {
            "keys": " ".join(f"{key}={str(value).lower()}" for key, value in keys.items()),
            "first": weights(run),
            "metrics": [
                {name: round(value, 7) for name, value in run.iterate(iteration).items()}
                for iteration in range(ITERATIONS)
            ],
            "last": weights(run),
        }
        fixture["forms"].append(form)
    # The tapes do not depend on the form. Each field's frames lie end to end.
    fixture["tapes"] = [
        {field: leaves([frame[field] for frame in each.tape]) for field in each.frame}
        for each in run.instances
    ]
    return fixture


def leaves(tree: Any) -> list[Any]:
    return [leaf for part in tree for leaf in leaves(part)] if isinstance(tree, list) else [tree]


if __name__ == "__main__":
    print(json.dumps(compute(), separators=(",", ":")).replace('],"', '],\n"'))
