"""A server to load, and an HTTP client light enough to share its cores."""

import asyncio
import re
import subprocess
import sys
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

import orjson


@contextmanager
def server(*flags: str) -> Generator[tuple[int, int]]:
    """`backsweep serve` on loopback. Yields its port and its process id."""
    command = [Path(sys.executable).with_name("backsweep"), "serve", "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen([*command, "--no-browser", *flags], stdout=subprocess.PIPE, text=True) as process:
        try:
            found = process.stdout and re.search(r":(\d+)/", process.stdout.readline())
            if not found:
                raise SystemExit("The server did not start.")
            yield int(found[1]), process.pid
        finally:
            process.terminate()


def request(route: str, body: object) -> bytes:
    content = orjson.dumps(body)
    head = (
        f"POST /api/v1/{route} HTTP/1.1\r\nHost: localhost\r\nAccept-Encoding: gzip\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
    )
    return head.encode() + content


class Client:
    """One kept-alive connection, as a browser tab has."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def send(self, request: bytes) -> int:
        """The answer's status, once all of it has arrived, or 0 if the connection fails."""
        try:
            async with asyncio.timeout(60):
                self._streams = self._streams or await asyncio.open_connection("127.0.0.1", self._port)
                reader, writer = self._streams
                writer.write(request)
                head = await reader.readuntil(b"\r\n\r\n")
                length = re.search(rb"content-length: (\d+)", head, re.IGNORECASE)
                await reader.readexactly(int(length[1]) if length else 0)
        except (OSError, EOFError):
            self.close()
            return 0
        if b"connection: close" in head.lower():
            self.close()
        return int(head.split()[1])

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None
