"""Worker processes that can be killed.

Graphviz holds the GIL and cannot be interrupted, so a thread would stall the whole server and
could never be given a deadline. Each worker here is watched by one thread of the server.
"""

import asyncio
import multiprocessing
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import LifoQueue
from typing import Any


class BusyError(Exception):
    """Too many requests are waiting already."""


class WorkerLostError(Exception):
    """The job ran out of time, or its process died. The worker has been replaced."""


def _serve(connection: Connection, prepare: Callable[[], None]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends us.
    prepare()
    with suppress(EOFError, OSError):
        connection.send(None)
        while True:
            job, arguments = connection.recv()
            connection.send(job(*arguments))


class _Worker:
    def __init__(self, prepare: Callable[[], None]) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, prepare), daemon=True)
        self._process.start()
        self._ready = False
        theirs.close()

    def run(self, job: Callable[..., Any], arguments: tuple[Any, ...], seconds: float) -> Any:
        if not self._ready:  # Starting up does not count against the deadline.
            self._connection.recv()
            self._ready = True
        self._connection.send((job, arguments))
        if not self._connection.poll(seconds):
            raise TimeoutError
        return self._connection.recv()

    def kill(self) -> None:
        self._process.kill()
        self._process.join()
        self._connection.close()


class Pool:
    def __init__(self, size: int, queue: int, prepare: Callable[[], None]) -> None:
        """`prepare` runs in each worker as it starts."""
        self._prepare, self._size, self._room = prepare, size, size + queue
        self._idle = LifoQueue[_Worker]()
        for _ in range(size):
            self._idle.put(_Worker(prepare))
        self._threads = ThreadPoolExecutor(size)

    async def run(self, seconds: float, job: Callable[..., Any], *arguments: Any) -> Any:
        if not self._room:
            raise BusyError
        self._room -= 1
        try:
            return await asyncio.wrap_future(self._threads.submit(self._run, job, arguments, seconds))
        finally:
            self._room += 1

    def _run(self, job: Callable[..., Any], arguments: tuple[Any, ...], seconds: float) -> Any:
        worker = self._idle.get()
        try:
            return worker.run(job, arguments, seconds)
        except (EOFError, OSError) as error:  # TimeoutError is an OSError.
            worker.kill()
            worker = _Worker(self._prepare)
            raise WorkerLostError from error
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for _ in range(self._size):
            self._idle.get().kill()
