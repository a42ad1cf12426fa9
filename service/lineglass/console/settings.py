"""The `[console]` table of a station file."""

from pydantic import Field

from lineglass.ports import free_port
from lineglass_drivers.settings import Settings


class ConsoleSettings(Settings):
    host: str = "127.0.0.1"
    port: int = Field(default_factory=lambda: free_port(8080), ge=1, le=65535)
    """By default 8080, or another if that one is taken."""
