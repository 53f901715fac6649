"""Between an action in a Gymnasium space, and the library's choices, controls and masks."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .batch import Floats
from .observations import Place, Space, kind_of, leaves_of, part_at, ranges_of

MOST_WHOLE_VALUES = 1024

Choices = NDArray[np.int32]
Reader = Callable[[], Any]


def joined(mask: Any) -> NDArray[Any]:
    """Gymnasium nests the mask of a MultiDiscrete in tuples."""
    nested = isinstance(mask, tuple | list) and len(mask) > 0 and not np.isscalar(mask[0])
    return np.concatenate([joined(part) for part in mask]) if nested else np.ravel(mask)


class Decisions:
    """A part of an action that becomes choices, from the one at `first` on."""

    def __init__(self, space: Space, first: int) -> None:
        self.space, self.kind = space, kind_of(space)
        if self.kind == "MultiBinary":
            self.sizes = np.full(math.prod(space.shape), 2, np.int64)
            self.starts = 0 * self.sizes
        elif self.kind == "Box":
            spans = np.ravel(space.high).astype(float) - np.ravel(space.low)
            if (spans >= MOST_WHOLE_VALUES).any():
                raise TypeError(
                    f"the action space {space} has whole numbers with more than "
                    f"{MOST_WHOLE_VALUES} values each: make it a Box of floats, and round them"
                )
            self.starts, self.sizes = (
                np.ravel(space.low).astype(np.int64),
                spans.astype(np.int64) + 1,
            )
        else:
            self.starts, self.sizes = ranges_of(space)
        self.at = slice(first, first + len(self.sizes))

    def reader(self, choices: Choices, _controls: Floats) -> Reader:
        own, space, start = choices[self.at], self.space, int(self.starts[0])
        if self.kind == "Discrete":
            return own.item if start == 0 else lambda: own.item() + start
        return lambda: (own + self.starts).astype(space.dtype).reshape(space.shape)

    def write(self, choices: Choices, _controls: Floats, action: Any) -> None:
        values = np.reshape(action, len(self.sizes)) - self.starts
        if not ((values >= 0) & (values < self.sizes)).all() or (values % 1).any():
            raise ValueError(f"the teacher's action {action!r} lies outside the space {self.space}")
        choices[self.at] = values

    def flat_mask(self, mask: Any) -> NDArray[Any]:
        if mask is None:
            return np.ones(self.sizes.sum(), bool)
        flat = joined(mask)
        if self.kind == "MultiBinary" and len(flat) == len(self.sizes):
            flat = np.stack([flat != 1, flat != 0], 1).ravel()  # There 2 leaves the bit free.
        if len(flat) != self.sizes.sum():
            raise ValueError(f"the action mask {mask!r} does not fit the space {self.space}")
        return flat.astype(bool)


class Controls:
    """A Box of floats. A value whose bounds are equal is no control, and always has that value."""

    def __init__(self, space: Space, first: int) -> None:
        self.space = space
        low, high = (np.ravel(bound).astype(np.float32) for bound in (space.low, space.high))
        if not np.isfinite(high - low).all():
            raise TypeError(
                f"the action space {space} is unbounded: give it finite bounds, within which a "
                "policy can explore"
            )
        self.free = np.flatnonzero(low != high)
        self.low, self.high = low[self.free], high[self.free]
        self.at = slice(first, first + len(self.free))

    def reader(self, _choices: Choices, controls: Floats) -> Reader:
        own, space = controls[self.at], self.space
        if space.dtype == np.float32 and len(own) == math.prod(space.shape):
            return own.reshape(space.shape).copy

        def read() -> Any:
            action = np.array(space.low)
            action.flat[self.free] = own
            # Bounds in double precision may have moved outward on their way through a float.
            return action.clip(space.low, space.high, out=action)

        return read

    def write(self, _choices: Choices, controls: Floats, action: Any) -> None:
        controls[self.at] = np.reshape(action, math.prod(self.space.shape))[self.free]


class ActionLayout:
    def __init__(self, space: Space) -> None:
        self.space = space
        self.parts: dict[Place, Decisions | Controls] = {}
        self.choice_sizes: list[int] = []
        self.control_bounds: list[tuple[float, float]] = []
        for place, leaf in leaves_of(space):
            if kind_of(leaf) == "Box" and leaf.dtype.kind == "f":
                controls = self.parts[place] = Controls(leaf, len(self.control_bounds))
                self.control_bounds += zip(
                    controls.low.tolist(), controls.high.tolist(), strict=True
                )
            elif kind_of(leaf) in ("Box", "Discrete", "MultiDiscrete", "MultiBinary"):
                decisions = self.parts[place] = Decisions(leaf, len(self.choice_sizes))
                self.choice_sizes += decisions.sizes.tolist()
            else:
                raise TypeError(
                    f"the action space {leaf} has no fixed size; those that do are Box, Discrete, "
                    "MultiDiscrete and MultiBinary, alone or in a Tuple or Dict"
                )
        self.has_choices = bool(self.choice_sizes)
        if not self.choice_sizes and not self.control_bounds:
            self.choice_sizes = [1]  # The library wants each agent to have an action.
        self.first_alternatives = np.cumsum([0, *self.choice_sizes])[:-1]

    def reader(self, choices: Choices, controls: Floats) -> Reader:
        """A function that gives a new action from whatever the two arrays then hold."""

        def of(space: Space, place: Place) -> Reader:
            if place in self.parts:
                return self.parts[place].reader(choices, controls)
            if kind_of(space) == "Dict":
                named = {key: of(part, (*place, key)) for key, part in space.spaces.items()}
                return lambda: {key: read() for key, read in named.items()}
            listed = [of(part, (*place, index)) for index, part in enumerate(space.spaces)]
            return lambda: tuple(read() for read in listed)

        return of(self.space, ())

    def write(self, choices: Choices, controls: Floats, action: Any) -> None:
        for place, part in self.parts.items():
            part.write(choices, controls, part_at(action, place))

    def write_mask(self, out: NDArray[np.uint8], mask: Any) -> bool:
        """False for a mask that allows nothing at all, as that of an agent that waits."""
        if mask is None or not self.has_choices:
            out[:] = 1
            return True
        if isinstance(mask, np.ndarray) and mask.shape == out.shape:
            np.not_equal(mask, 0, out=out)
        else:
            parts = ((at, part) for at, part in self.parts.items() if isinstance(part, Decisions))
            out[:] = np.concatenate([part.flat_mask(mask_at(mask, at)) for at, part in parts])
        allowed = np.maximum.reduceat(out, self.first_alternatives)
        if not allowed.all():  # As in Gymnasium, a decision with nothing to choose takes its first.
            out[self.first_alternatives[allowed == 0]] = 1
        return bool(allowed.any())

    def any_action(self, mask: Any) -> Any:
        """The first legal alternative of each choice, and the middle of each control."""
        legal = np.empty(sum(self.choice_sizes), np.uint8)
        self.write_mask(legal, mask)
        choices = [legal[first:].argmax() for first in self.first_alternatives]
        controls = [low / 2 + high / 2 for low, high in self.control_bounds]
        return self.reader(np.array(choices, np.int32), np.array(controls, np.float32))()


def mask_at(mask: Any, place: Place) -> Any:
    """None for a part that the mask leaves out."""
    for key in place:
        mask = None if mask is None else mask.get(key) if isinstance(mask, dict) else mask[key]
    return mask
