"""All that the user has said of an environment, and the keys in which a run remembers it."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from .teams import Env

CostFunction = Callable[[Env, Any, Mapping[str, Any]], float]
"""Gives an agent's cost in the step just taken, from the environment, the agent and its info."""

Costs = Mapping[str, str | CostFunction] | Sequence[str]
Teacher = Callable[[Env, Any], Any]
"""Gives the actions for the environment's observations, both in the environment's own form."""

Arguments = Mapping[str, Any]
"""The `env.` keys, without that prefix and in lower case, as the library keeps them."""

# These change what a verdict means, so they follow a policy as `env.` keys do. With the point in
# it, such a name is never one of make_env's.
OPTIONS = ("costs", "state", "max_steps", "max_entities", "safety_filter")
OPTION_PREFIX = "libe2c."


@dataclass(frozen=True)
class Recipe:
    make_env: Callable[..., Env]
    costs: Costs | None = None
    teacher: Teacher | None = None
    state: bool = True
    max_steps: int | None = None
    max_entities: int = 64
    safety_filter: str | None = None

    def cost_names(self) -> list[str]:
        return [self.costs] if isinstance(self.costs, str) else list(self.costs or ())

    def cost_source(self, name: str) -> str | CostFunction:
        return self.costs.get(name, name) if isinstance(self.costs, Mapping) else name

    def keys(self) -> dict[str, object]:
        """The options that are not at their defaults. None stands for a cost's function."""
        values = {name: getattr(self, name) for name in OPTIONS}
        if self.costs is not None:
            sources = {str(name): self.cost_source(name) for name in self.cost_names()}
            values["costs"] = {name: None if callable(s) else str(s) for name, s in sources.items()}
        return {
            f"env.{OPTION_PREFIX}{name}": value
            for name, value in values.items()
            if value != getattr(Recipe, name)
        }

    def parameter(self, name: str) -> str:
        """How make_env spells a name that is in lower case."""
        try:
            known = list(inspect.signature(self.make_env).parameters)
        except ValueError:  # As for a class that is written in C.
            return name
        return name if name in known else next((n for n in known if n.lower() == name), name)

    def check_spelling(self, name: str) -> None:
        if name not in (name.lower(), self.parameter(name.lower())):
            raise TypeError(
                f"a run keeps `env.{name}` in lower case, and make_env has no parameter that shows "
                f"its capitals: pass something like `lambda {name}: make_env({name}={name})`"
            )

    def bound(self, arguments: Arguments) -> "Recipe":
        """With the options among the arguments, and a make_env that has been given the others."""
        others = dict(arguments)
        options = {n: others.pop(OPTION_PREFIX + n) for n in OPTIONS if OPTION_PREFIX + n in others}
        if self.costs is not None:
            options["costs"] = self.costs
        elif lost := [name for name, s in (options.get("costs") or {}).items() if s is None]:
            raise TypeError(
                f"a run cannot store the function of the cost `{lost[0]}`: give `costs` again"
            )
        spelt = {self.parameter(name): value for name, value in others.items()}
        return replace(self, make_env=partial(self.make_env, **spelt), **options)
