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
    cells: int = 6_000_000
    """Cells stored: one for each node of an array operation, and one for each cell that it reads."""
    edges: int = 4_000_000_000
    """Arithmetic in one forward pass, counted in edges. A product has two for each multiplication."""
    nodes: int = 250_000
    """Nodes that are made one at a time, outside array operations."""
    stepped_edges: int = 1_000_000
    """Edges for any work that goes one edge at a time, such as forward mode."""
    elements: int = 250_000
    """Elements of any list, string or Jacobian, counting repeats."""
    listed_nodes: int = 20_000
    """Scalar nodes in one answer."""
    listed_steps: int = 60_000
    """Scalar steps in one answer."""
    boxes: int = 1_000
    """Boxes drawn at once. Larger graphs fold."""
    drawn_edges: int = 2_000
    """Edges drawn at once."""
    warnings: int = 20
    """Warnings in one answer. The rest are counted."""
    work: int = 3_000_000
    """Interpreter steps. An element of a list costs one, and so do a hundred cells of an array."""
    seconds: float = 10.0
    """Time for one request."""

    @property
    def loop_work(self) -> int:
        """What a loop may spend unless it is nearing its end. An endless one is so refused soon."""
        return max(1, self.work // 15)

    @property
    def pushes(self) -> int:
        """How many steps a sweep without an order may take. Each costs about ten of the interpreter's."""
        return max(1, self.work // 10)
