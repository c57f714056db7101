"""How much one request may ask for. The library itself has no limits."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    source: int = 100_000
    """Characters in a program."""
    name: int = 100
    """Characters in a name."""
    nesting: int = 200
    """Depth of brackets, operators, calls or JSON."""
    nodes: int = 250_000
    edges: int = 1_000_000
    elements: int = 250_000
    """Elements of any array, list, string, dimension or Jacobian, counting repeats."""
    listed_nodes: int = 20_000
    """Scalar nodes in one answer."""
    listed_steps: int = 60_000
    boxes: int = 1_000
    """Boxes drawn at once. Larger graphs fold."""
    drawn_edges: int = 2_000
    warnings: int = 20
    work: int = 3_000_000
    """Interpreter steps, in which each element costs one."""
    seconds: float = 10.0
