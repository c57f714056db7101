"""A memory schedule at the level shown: steps that recompute, and how long each box holds its values."""

from collections import Counter, defaultdict
from itertools import accumulate

from ...engine.analysis.memory import Action, Schedule
from .schema import Hold, ViewStep
from .wiring import Wiring


def with_schedule(
    steps: list[ViewStep], wiring: Wiring, schedule: Schedule
) -> tuple[list[ViewStep], list[Hold]]:
    """The steps with recomputing put in and each given its `time`, and the holds."""
    if not schedule.count("push"):
        steps = [step for step in steps if step["kind"] == "evaluate"]
    steps, step_of = _woven(steps, wiring, schedule.actions)
    times = [0] * len(steps)
    for time, step in enumerate(step_of, start=1):
        times[step] = time
    for step, time in zip(steps, accumulate(times, max), strict=True):
        step["time"] = time

    outputs = set(wiring.graph.outputs)
    counts = Counter[tuple[int, int, int, bool, bool]]()
    for id_, first, last in schedule.lifetimes:
        box, result = wiring.owner[id_], id_ in outputs
        until = len(steps) - 1 if result else max(step_of[first], step_of[last])
        counts[box, step_of[first], until, id_ in wiring.faces[box].place, result] += 1
    return steps, [
        {"box": box, "first": first + 1, "last": last + 1, "count": count, "shown": shown, "result": result}
        for (box, first, last, shown, result), count in counts.items()
    ]


def _woven(steps: list[ViewStep], wiring: Wiring, actions: list[Action]) -> tuple[list[ViewStep], list[int]]:
    """The steps with recomputing put in, and per action the position of the step that it is part of."""
    evaluating = {step["box"]: at for at, step in enumerate(steps) if step["kind"] == "evaluate"}
    following = {step["edge"]: at for at, step in enumerate(steps) if "edge" in step}
    leaving = {step["box"]: at for at, step in reversed(list(enumerate(steps))) if "edge" in step}
    # A key is (position, box) for recomputing before that step, or (position, itself) for the step.
    itself = len(wiring.parts)
    keys: list[tuple[int, int]] = [(0, 0)] * len(actions)
    inserted = defaultdict[int, set[int]](set)
    coming = len(steps) - 1
    for time, (kind, id_, _, operand) in reversed(list(enumerate(actions))):
        box = wiring.owner[id_]
        if kind == "evaluate":
            keys[time] = evaluating[box], itself
        elif operand is not None:
            leaves = wiring.owner[wiring.graph.nodes[id_].operands[operand]] != box
            coming = following[wiring.bundle_of(id_, operand).index] if leaves else leaving.get(box, coming)
            keys[time] = coming, itself
        elif wiring.parts[box].fold and steps[coming]["box"] == box and not wiring.faces[box].array:
            keys[time] = coming, itself  # It happens out of sight, while the sweep is inside this box.
        else:
            keys[time] = coming, box
            inserted[coming].add(box)
    woven: dict[tuple[int, int], ViewStep] = {}
    for at, step in enumerate(steps):
        woven.update({(at, box): {"kind": "recompute", "box": box} for box in sorted(inserted[at])})
        woven[at, itself] = step
    position = {key: at for at, key in enumerate(woven)}
    return list(woven.values()), [position[key] for key in keys]
