import math
import random

import pytest
from backsweep.engine import OPERATIONS, Graph, Value
from backsweep.engine.analysis.memory import schedule
from backsweep.engine.language import run
from backsweep.engine.operations import closed_gates, local_derivatives
from backsweep.engine.sweeps import backward, slopes_of, totals
from backsweep.engine.value import node

POLICIES = ["inference", "training", "checkpoint"]


def steps_of(graph):
    return list(backward(graph, slopes_of(graph), [(graph.outputs[0], 1.0)]))


def peak(graph, policy):
    return max(schedule(graph, steps_of(graph), policy).alive())


def loop(passes, body="tanh(w*h)"):
    return run(f"h = h0\nfor t in range({passes}):\n    h = {body}", {"w": 1.1, "h0": 0.5}).graph


def carry_out(graph, made):
    """Run a schedule for real. A dropped value reads as a wrong number, so that any use of it shows."""
    memory = {id_: each.value for id_, each in enumerate(graph.nodes) if not each.operands}
    adjoints = {graph.outputs[0]: 1.0}
    for time, (kind, id_, _, position) in enumerate(made.actions):
        op, operands = graph.nodes[id_][:2]
        if kind == "push":
            value, values = memory.get(id_, 0.123), [memory.get(each, 0.321) for each in operands]
            blocked = closed_gates(op, value, values)[position]
            passed = 0 if blocked else adjoints[id_] * local_derivatives(op, value, values)[position]
            adjoints[operands[position]] = adjoints.get(operands[position], 0.0) + passed
        else:
            memory[id_] = op.evaluate(*[memory[each] for each in operands])
        for each in made.lifetimes:
            if each.last == time and each.node not in graph.outputs:
                del memory[each.node]
    return memory[graph.outputs[0]], adjoints


@pytest.mark.parametrize("policy", POLICIES)
def test_no_schedule_reads_a_dropped_value(policy):
    for seed in range(250):
        rng = random.Random(seed)
        made = [Value(rng.uniform(0.1, 0.9)) for _ in range(3)]
        for op in rng.choices(list(OPERATIONS.values()), k=12):
            made.append(node(op, *rng.choices([*made[-4:], 0.5], k=4 if op.reduces else op.arity[0])))
        graph = Graph.of(node(OPERATIONS["sum"], *made[2:]))
        steps = steps_of(graph)
        value, adjoints = carry_out(graph, schedule(graph, steps, policy, rng.randint(1, 5)))
        assert value == pytest.approx(graph.nodes[-1].value, nan_ok=True)
        if policy != "inference":
            assert adjoints == pytest.approx(totals(graph, steps), nan_ok=True), seed


@pytest.mark.parametrize("passes", [16, 100, 900])
def test_checkpointing_brings_the_peak_from_n_to_its_root(passes):
    graph = loop(passes)
    assert (peak(graph, "inference"), peak(graph, "training")) == (2, passes + 1)
    assert peak(graph, "checkpoint") <= 2 * math.sqrt(passes) + 1
    assert 0 < schedule(graph, steps_of(graph), "checkpoint").count("recompute") < 2 * passes


def test_what_is_kept_follows_from_what_each_rule_reads():
    assert peak(loop(50, "h + w"), "training") == 2
    assert peak(loop(50, "2*h + w"), "training") <= 3
    assert peak(loop(50, "w*h"), "training") == 50
