"""A full lecture hall against one server on loopback: latency, with and without a hog, and memory."""

import argparse
import asyncio
import sys
from collections import Counter
from itertools import cycle
from pathlib import Path
from random import Random
from statistics import quantiles
from time import perf_counter

import uvloop
from hall_client import Client, server
from hall_requests import edit, slowest
from timing import Row

CLIENTS = 300


async def _student(port: int, seed: int, seconds: int) -> list[tuple[int, float]]:
    """The status and latency of each edit. Latency counts from when it was due, so a backlog shows."""
    random, client = Random(seed), Client(port)
    start = perf_counter() + 0.5
    results: list[tuple[int, float]] = []
    for due in (start + second + random.random() for second in range(seconds)):
        request = edit(random)
        await asyncio.sleep(due - perf_counter())
        results.append((await client.send(request), perf_counter() - due))
    client.close()
    return results


async def _hog(port: int, requests: list[bytes]) -> None:
    client = Client(port)
    try:
        for request in cycle(requests):
            await client.send(request)
    finally:
        client.close()


async def hall(port: int, seconds: int, hogged: list[bytes] | None = None) -> str:
    hog = asyncio.create_task(_hog(port, hogged or []))
    first = CLIENTS if hogged else 0  # Other seeds, so that a second run finds nothing cached.
    students = await asyncio.gather(*(_student(port, first + each, seconds) for each in range(CLIENTS)))
    hog.cancel()
    results = [result for student in students for result in student]
    errors = Counter(status for status, _ in results if status != 200)
    cuts = quantiles((latency * 1000 for _, latency in results), n=100)
    failed = f"{errors.total():,} errors{f' {dict(errors)}' if errors else ''} in {len(results):,}"
    return f"{failed}; median {cuts[49]:.0f} ms, p95 {cuts[94]:.0f} ms, p99 {cuts[98]:.0f} ms"


def _megabytes(pid: int) -> float:
    """Of a process and its descendants, with shared pages counted once."""
    process = Path("/proc", str(pid))
    try:
        own = int(process.joinpath("smaps_rollup").read_text().partition("Pss:")[2].split()[0]) / 1000
        children = [child for each in process.glob("task/*/children") for child in each.read_text().split()]
    except (OSError, IndexError):  # It has just ended.
        return 0
    return own + sum(_megabytes(int(child)) for child in children)


async def _soak(port: int, pid: int, requests: int) -> str:
    """The server's memory after each fifth of the requests."""
    random, clients = Random("soak"), [Client(port) for _ in range(4)]

    async def send(client: Client) -> int:
        return sum([await client.send(edit(random)) != 200 for _ in range(requests // 5 // len(clients))])

    errors, readings = 0, list[str]()
    for _ in range(5):
        errors += sum(await asyncio.gather(*map(send, clients)))
        readings.append(f"{_megabytes(pid):.0f}")
    for client in clients:
        client.close()
    return f"{', '.join(readings)} MB after each fifth; {errors} errors"


def measure(seconds: int = 60, requests: int = 50_000) -> list[Row]:
    with server() as (port, pid):
        uvloop.run(Client(port).send(edit(Random("start"))))
        rows = [
            (
                f"{CLIENTS} clients, each editing once a second for {seconds} s",
                uvloop.run(hall(port, seconds)),
                "no errors; p95 under 100 ms",
            ),
            (
                "The same, beside a client that sends the slowest legal programs",
                uvloop.run(hall(port, seconds, list(slowest().values()))),
                "no errors; p95 under 250 ms",
            ),
        ]
        if requests and sys.platform == "linux":
            memory = uvloop.run(_soak(port, pid, requests))
            rows.append((f"Memory of all processes over {requests:,} varied requests", memory, "flat"))
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60, help="the length of each run of the hall")
    parser.add_argument("--requests", type=int, default=50_000, help="for the memory run; 0 skips it")
    for work, result, target in measure(**vars(parser.parse_args())):
        print(f"{work}: {result} (target: {target})")
