"""The speed-up of two ranks on a slow environment, and what ranks exchange."""

import tempfile

from ranks import train

SLOW = "env.microseconds=1000 envs=64 rollout=25 steps=8000 limit=4 episodes=2 validations=0"
ROVER = "steps=32000 envs=64 rollout=50 episodes=2 validations=0"


def traffic(report):
    return f"{report['calls']:.0f} sums and {report['bytes']:,} bytes an iteration on each rank"


with tempfile.TemporaryDirectory() as scratch:
    one, two = (train("offers", f"{scratch}/policy", count, SLOW)[0] for count in (1, 2))
    print("An environment that takes 1 ms of CPU a step, 1,600 steps an iteration, threads=1")
    print(f"  1 rank   {one['seconds']:.3f} s an iteration")
    print(f"  2 ranks  {two['seconds']:.3f} s an iteration, {traffic(two)}")
    print(f"  speed-up {one['seconds'] / two['seconds']:.2f}")
    print("rover with the default networks, 2 ranks")
    print(f"  {traffic(train('rover', f'{scratch}/policy', 2, ROVER)[0])}")
