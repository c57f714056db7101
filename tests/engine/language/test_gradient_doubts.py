"""Texts after which the library's `.grad` is not what the sweep finds, or which it would not run."""

import pytest

TORCH = "import torch\nx = torch.tensor([1., -2.], requires_grad=True)\n"
SWEPT = "y = x @ x\ny.backward()\n"
NODE = """class Node:
    def __init__(self, data, parent=None):
        self.data, self.grad, self.parent = data, 0, parent
    def backward(self, upstream=1):
        self.grad += upstream
        if self.parent:
            self.parent.backward(3*upstream)
a = Node(2.0)
y = Node(3*a.data, a)
y.backward()
"""
JAX = """import jax
import jax.numpy as jnp
def loss(w):
    return jnp.sum(w**2)
def update(w):
    return w - 0.25*jax.grad(loss)(w)
w = jnp.array([4., 8.])
for _ in range(2):
"""


@pytest.mark.parametrize(
    ("source", "code", "words"),
    [
        (TORCH + "x.grad = torch.ones(2)\n" + SWEPT, "backward", "x.grad"),
        (TORCH + SWEPT + "x.grad /= 2", "backward", "x.grad"),
        (TORCH + SWEPT + "x.grad[0] = 0", "backward", "x.grad[0]"),
        (TORCH + SWEPT + "x.grad.data.clamp_(-1, 1)", "backward", "x.grad.data.clamp_(-1, 1)"),
        (TORCH + SWEPT + "torch.nn.utils.clip_grad_norm_(x, 1)",
         "backward", "torch.nn.utils.clip_grad_norm_(x, 1)"),
        (TORCH + SWEPT + "x.sum().backward()", "backward", "x.sum().backward()"),
        (TORCH + "for _ in range(2):\n    x.sum().backward()", "backward", "x.sum().backward()"),
        (NODE + "y.backward(1)", "backward", "y.backward(1)"),
        (TORCH + "with torch.no_grad():\n    cut = x @ x\ncut.backward()", "output", "cut"),
    ],
)  # fmt: skip
def test_the_warning_is_on_the_words_that_cause_it(source, code, words, solve, text_at):
    [warning] = solve(source).program.warnings
    assert (warning.code, text_at(source, warning.span)) == (code, words)


@pytest.mark.parametrize(
    "line",
    [
        "x.grad = None",
        "x.grad = torch.zeros(2)",
        "x.grad[:] = 0",
        "x.grad.data.zero_()",
        "x.grad.fill_(0)",
        "x.data -= 0.1*x.grad",
        "with torch.no_grad():\n    x -= 0.1*x.grad",
    ],
)
def test_zeroing_and_a_proper_update_give_no_warning(line, solve):
    outcome = solve(TORCH + SWEPT + line)
    assert (outcome.gradients["x"], outcome.warnings) == ([2, -4], [])


def test_one_backward_of_a_home_made_node_gives_no_warning(solve):
    assert solve(NODE).warnings == []


@pytest.mark.parametrize("rest", ["w -= 0.25*jax.grad(loss)(w)", "w = update(w)", "w = update(w)\nz = w*1"])
def test_a_loop_that_steps_along_a_librarys_gradient_is_said_to_be_unrolled(rest, solve):
    outcome = solve(f"{JAX}    {rest}")
    assert (outcome.value, outcome.warnings) == ([1, 2], ["unrolled"])
