"""Trains mpe2's simple_spread under a limit on collisions: spread.py POLICY [key=value ...]"""

import sys
from collections.abc import Mapping
from typing import Any

import libe2c
from e2c_pettingzoo import ParallelEnv, train
from mpe2 import simple_spread_v4


def collision(env: ParallelEnv, agent: str, _info: Mapping[str, Any]) -> float:
    """1 if the agent overlaps another."""
    raw = env.unwrapped
    own = raw.world.agents[env.possible_agents.index(agent)]
    others = (other for other in raw.world.agents if other is not own)
    return float(any(raw.scenario.is_collision(own, other) for other in others))


def main(arguments: list[str]) -> int:
    if not arguments or "=" in arguments[0] or not all("=" in pair for pair in arguments[1:]):
        sys.exit("usage: spread.py POLICY [key=value ...]")
    policy_path, *pairs = arguments
    settings = {"limit": "2", "steps": "300000", "gamma": "0.9"}
    settings.update(pair.partition("=")[::2] for pair in pairs)
    costs = {"collision": collision}
    try:
        result = train(simple_spread_v4.parallel_env, costs, settings, policy_path)
    except libe2c.Error as error:
        sys.exit(f"spread.py: {error}")
    print(result.text, end="")
    return 0 if result.verdict["met"] else 3


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
