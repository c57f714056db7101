"""The first release, as a peer."""

import os
import subprocess
import tarfile
from collections.abc import Generator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

RELEASE = "c4f1553"

Environment = dict[str, str] | None
"""For a child process. `None` is this one's, in which `backsweep` is the checkout."""


@contextmanager
def released() -> Generator[Environment]:
    """An environment in which `backsweep` is that release. It borrows today's page, which nobody loads."""
    root = Path(__file__).parents[1]
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=root)
    with TemporaryDirectory() as folder, tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(Path(folder, "backsweep"), filter="data")
        copytree(root / "static" / "dist", Path(folder, "backsweep", "static", "dist"))
        yield {**os.environ, "PYTHONPATH": folder}
