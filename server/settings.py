"""What an operator can set. Each field is also `BACKSWEEP_<NAME>` in the environment."""

from pathlib import Path

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from ..engine.limits import Limits


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BACKSWEEP_", env_nested_delimiter="__")

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    workers: int = Field(default=2, ge=1)
    """Processes that run programs."""
    queue: int = Field(default=512, ge=0)
    """Requests that may wait for a worker before the next gets a 503."""
    body: int = Field(default=5_000_000, ge=1)
    """Bytes in a request body."""
    lessons: Path | None = None
    """A folder of an instructor's own lessons."""
    limits: Limits = Limits()
