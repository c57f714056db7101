"""The optimizers that training offers, each a row of the table with some options set."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ...groups import Floats
from ...optimizers import RULES, Memory

Method = Literal["sgd", "momentum", "adam"]

_RULES = {"sgd": RULES["SGD"], "momentum": RULES["SGD"], "adam": RULES["Adam"]}


class OptimizerMemory(NamedTuple):
    """What one iteration leaves for the next. Each array has an entry per parameter."""

    iteration: int
    gradient: Floats
    """The gradient that the last update used, which is still there if nobody zeroes it."""
    velocity: Floats
    """Momentum's v, or Adam's m: a running sum, or mean, of the gradients."""
    square: Floats
    """Adam's v: a running mean of their squares."""

    @classmethod
    def blank(cls, size: int) -> "OptimizerMemory":
        return cls(0, np.zeros(size), np.zeros(size), np.zeros(size))


@dataclass(frozen=True)
class Optimizer:
    method: Method
    rate: float
    momentum: float = 0.9

    def update(
        self, point: Floats, gradient: Floats, memory: OptimizerMemory
    ) -> tuple[Floats, OptimizerMemory]:
        rule, own = _RULES[self.method], Memory(memory.iteration, memory.velocity, memory.square)
        options = {**rule.defaults, "lr": self.rate, "momentum": self.momentum * (self.method == "momentum")}
        moved = rule.step(point, gradient, own, options)
        return moved, OptimizerMemory(own.steps, gradient, own.velocity, own.square)
