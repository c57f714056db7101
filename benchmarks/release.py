"""The first release, as a peer."""

import os
import subprocess
import tarfile
from collections.abc import Generator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

RELEASE = "c4f1553"

Environment = dict[str, str] | None
"""For a child process. `None` is this one's, in which `backsweep` is the checkout."""


@contextmanager
def released() -> Generator[Environment]:
    """An environment in which `backsweep` is that release. Its page is built with today's libraries."""
    root = Path(__file__).parents[1]
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=root)
    with TemporaryDirectory() as folder, tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(Path(folder, "backsweep"), filter="data")
        static = Path(folder, "backsweep", "static")
        (static / "node_modules").symlink_to(root / "static" / "node_modules")
        subprocess.run(["node", "build.mjs"], cwd=static, check=True)
        yield {**os.environ, "PYTHONPATH": folder}
