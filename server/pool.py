"""Sharing the workers so that quick jobs never wait for slow ones.

Nobody can tell beforehand how long a program will run, so every job starts in the quick lane. One
that outlasts a slice while others keep coming gives up its place: its worker carries on in the slow
lane, at the lowest priority, and a spare takes over. If the slow lane is full, the job is stopped
and starts again there in its turn. Jobs have no effects, so running one twice is harmless.
"""

import asyncio
import pickle
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from .crew import Crew
from .worker import NotTakenError, Recipe, Worker

_SLICE = 0.1
"""Seconds. An edit to a formula takes a few milliseconds."""
_PATIENCE = 20.0
"""Seconds that a job waits for a place or a worker before the answer is "busy"."""
_BYTES_PER_PLACE = 500_000
"""A large job takes several places in a queue, which so bounds memory too."""


class BusyError(Exception):
    """Too many jobs are waiting already."""


class AbandonedError(Exception):
    """Whoever asked has gone."""


class DeadlineError(Exception):
    """The job ran out of time, and its worker was killed."""


class WorkerLostError(Exception):
    """The worker died in mid-job."""


class _CrowdedOutError(Exception):
    """The job has to leave the quick lane, and the slow lane is full."""


class _Lane:
    """So many jobs at once, and a queue for the rest."""

    def __init__(self, width: int, queue: int) -> None:
        self._places, self._room = asyncio.Semaphore(width), queue

    @property
    def full(self) -> bool:
        return self._places.locked()

    @asynccontextmanager
    async def place(self, size: int) -> AsyncGenerator[None]:
        if self.full and self._room <= 0:
            raise BusyError
        weight = 1 + size // _BYTES_PER_PLACE
        self._room -= weight
        try:
            async with asyncio.timeout(_PATIENCE):
                await self._places.acquire()
        finally:
            self._room += weight
        try:
            yield
        finally:
            self._places.release()


class Pool:
    def __init__(self, recipe: Recipe, *, quick: int, slow: int, queue: int) -> None:
        """`quick` and `slow` jobs run at once, and `queue` more may wait for each lane."""
        self._crew = Crew(recipe)
        self._quick, self._slow = _Lane(quick, queue), _Lane(slow, queue)
        self._crowd = quick
        """This many newer jobs fill the quick lane."""
        self._arrivals = 0
        # A lowered worker cannot be reused. Forking another takes milliseconds, but spawning takes a second.
        self._lowers = recipe.start_method == "forkserver"

    async def __aenter__(self) -> "Pool":
        await self._crew.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._crew.close()

    async def run(
        self, job: Callable[..., Any], *arguments: Any, seconds: float, gone: Callable[[], Awaitable[bool]]
    ) -> Any:
        """`job(*arguments)`, from a worker. `gone` tells whether the result is no longer wanted."""
        message = pickle.dumps((job, arguments))
        self._arrivals += 1
        lane, serial = self._quick, self._arrivals
        while True:
            try:
                return await self._attempt(message, lane, serial, seconds, gone)
            except NotTakenError:
                continue  # That worker died while idle, which is no fault of this job.
            except _CrowdedOutError:
                lane = self._slow
            except TimeoutError:
                raise BusyError from None

    async def _attempt(
        self, message: bytes, lane: _Lane, serial: int, seconds: float, gone: Callable[[], Awaitable[bool]]
    ) -> Any:
        async with AsyncExitStack() as held:
            await held.enter_async_context(lane.place(len(message)))
            if await gone():
                raise AbandonedError
            async with self._crew.worker(_PATIENCE) as worker, _running(worker, message, seconds) as answer:
                if lane is self._slow:
                    self._lower(worker)
                while not (await asyncio.wait([answer], timeout=_SLICE))[0]:
                    if lane is self._slow:
                        if await gone():
                            raise AbandonedError
                    elif self._arrivals - serial >= self._crowd:
                        if (lane := self._slow).full:
                            raise _CrowdedOutError
                        await held.aclose()
                        await held.enter_async_context(lane.place(len(message)))
                        self._lower(worker)
                return answer.result()

    def _lower(self, worker: Worker) -> None:
        if self._lowers:
            worker.lower_priority()


@asynccontextmanager
async def _running(worker: Worker, message: bytes, seconds: float) -> AsyncGenerator[asyncio.Task[Any]]:
    answer = asyncio.create_task(worker.run(message))
    try:
        async with asyncio.timeout(seconds):
            yield answer
    except TimeoutError:
        raise DeadlineError from None
    except EOFError:
        raise WorkerLostError from None
    finally:
        if answer.cancel():  # It has to let go of the line before the line is closed.
            await asyncio.gather(answer, return_exceptions=True)
