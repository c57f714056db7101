"""Course-size networks beside the first release, and a slider beside a new program."""

# The package takes its name only when it is installed, which a type checker does not see.
# pyright: reportMissingImports=false

import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import count
from statistics import median
from typing import Any

import orjson
from backsweep.engine.limits import Limits
from backsweep.server.http.replies import reply_to
from hall_requests import FIRST_PAGE, PAGE
from release import RELEASE, Environment, released
from timing import Row, compared, example, side_by_side, timed

CONVOLUTIONS = """import torch
from torch import nn
torch.manual_seed(0)
x = torch.randn(1, 1, 28, 28)
first, second, last = nn.Conv2d(1, 16, 3, padding=1), nn.Conv2d(16, 32, 3, padding=1), nn.Linear(1568, 10)
h = nn.functional.max_pool2d(first(x).relu(), 2)
g = nn.functional.max_pool2d(second(h).relu(), 2)
loss = nn.functional.cross_entropy(last(g.flatten(1)), torch.tensor([3]))"""

# Prints the last answer's milliseconds and bytes, and the most memory in MB.
_FRESH_PROCESS = """
import gc, sys, time, orjson
from backsweep.engine.limits import Limits
if sys.argv[1:]:
    from backsweep.server.routes.graph import GraphRequest, graph
    answer = lambda route, body: orjson.dumps(graph(GraphRequest.model_validate_json(body), Limits()))
else:
    from backsweep.server.http.replies import reply_to
    answer = lambda route, body: reply_to(route, body, Limits()).body
gc.freeze()
for route, body in orjson.loads(sys.stdin.read()):
    start = time.perf_counter()
    sent = answer(route, orjson.dumps(body))
    took = 1000*(time.perf_counter() - start)
    assert b"about:blank" not in sent[:30], sent
# Not ru_maxrss, which starts at the size of the parent.
print(took, len(sent), int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]) / 1000)
"""

_ENDLESS = [
    "while True:\n    pass\nx",
    "i = 0\nwhile i >= 0:\n    i += 1\ni",
    "h = x\nwhile True:\n    h = tanh(h*w)\nh",
    "h = x\nwhile h > 0:\n    h = tanh(h*w)\nh",
]

_serials = count(1)


def network(batch: int) -> str:
    return f"""rng = np.random.default_rng(0)
X = rng.normal(size=({batch}, 784))
y = rng.integers(0, 10, size={batch})
W1 = 0.05*rng.normal(size=(784, 32))
b1 = zeros(32)
W2 = 0.2*rng.normal(size=(32, 10))
b2 = zeros(10)
h = relu(X @ W1 + b1)
loss = cross_entropy(h @ W2 + b2, y)"""


def _in_a_process(requests: list[tuple[str, dict[str, Any]]], release: Environment = None) -> list[float]:
    command = [sys.executable, "-P", "-c", _FRESH_PROCESS, *([RELEASE] if release else [])]
    done = subprocess.run(
        command, input=orjson.dumps(requests), stdout=subprocess.PIPE, check=True, env=release
    )
    return list(map(float, done.stdout.split()))


def _ask(source: str, **fields: Any) -> bytes:
    reply = reply_to("graph", orjson.dumps({**PAGE, "source": source, **fields}), Limits())
    assert reply.status == 200, reply.body
    return reply.body


def _beside_the_release(source: str) -> str:
    """Each process answers once to warm up, and is timed on another text."""

    def turn(page: Mapping[str, object], release: Environment = None) -> list[float]:
        return _in_a_process([("graph", {**page, "source": f"{source}\n# {at}"}) for at in range(2)], release)

    with released() as release:
        turns = [(turn(PAGE), turn(FIRST_PAGE, release)) for _ in range(9)]
    ours, theirs = (median(each[side][0] for each in turns) for side in (0, 1))
    return f"{compared(ours, theirs)}; " + " against ".join(f"{side[1] / 1000:,.0f} kB" for side in turns[0])


def _whole_job(what: str, source: str) -> Row:
    drawn = {**PAGE, "source": source}
    widest = max(
        (box for box in orjson.loads(_ask(source))["view"]["boxes"] if box["kind"] != "input"),
        key=lambda box: box["nodes"][1] - box["nodes"][0],
    )
    jobs = [
        ("graph", drawn),
        ("graph", {**drawn, "open": [widest["id"]], "follow": widest["cells"][-1:]}),
        ("train", {"source": source, "steps": 100, "learning_rate": 0.01}),
    ]
    figures = [_in_a_process(jobs[: at + 1]) for at in range(3)]
    times = ", ".join(f"{each[0] / 1000:.1f} s" for each in figures)
    work = f"{what}: drawn, opened to a scalar, and trained for 100 steps"
    return work, f"{times}; {figures[-1][2]:.0f} MB at most", "within the limits and 500 MB"


def _sliding(what: str, source: str, name: str) -> Row:
    """A name of another length makes a program new to the layout too. A comment makes only its text new."""
    lengths = count(3)

    def new() -> None:
        other = "k" * next(lengths)
        _ask(re.sub(rf"\b{name}\b", other, source), spare_inputs={other: 0.3})

    def retyped() -> None:
        _ask(f"{source}\n# {next(_serials)}", spare_inputs={name: 0.3})

    def moved() -> None:
        _ask(source, spare_inputs={name: 0.3 + next(_serials) / 1e6})

    first, second = (compared(*side_by_side(moved, other, 12)) for other in (new, retyped))
    return f"A slider in {what}, beside a new program", f"{first}; beside a new comment, {second}", "3×"


def _refusing(source: str) -> None:
    assert b"no sign of ending" in reply_to("graph", orjson.dumps({**PAGE, "source": source}), Limits()).body


def measure() -> Iterator[Row]:
    work = f"The view of a 784-32-10 network at batch 8, beside {RELEASE}"
    yield work, _beside_the_release(network(8)), "5×, and under 300 kB"
    yield _whole_job("That network at batch 32", network(32))
    yield _whole_job("Convolutions of 16 and 32 channels on 28×28", CONVOLUTIONS)
    yield _sliding("a formula of 7 nodes", "tanh(x*y + x) * exp(y)", "x")
    yield _sliding("a 2-2-2 network", example("mazur-2-2-2"), "w1")
    yield _sliding("the network at batch 8", network(8) + "/T", "T")
    times = ", ".join(f"{median(timed(partial(_refusing, each), 3)) / 1000:.2f} s" for each in _ENDLESS)
    yield "An endless loop is refused: empty, counting, making nodes, testing them", times, "within 1 s"
