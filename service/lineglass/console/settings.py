"""The `[console]` table of a station file."""

from pydantic import Field, PositiveInt

from lineglass_drivers.settings import Settings, SettingsPath


class ConsoleSettings(Settings):
    host: str = "127.0.0.1"
    """The address to listen on. Any but loopback needs a password."""
    port: int | None = Field(None, ge=1, le=65535)
    """By default 8080, or another if that one is taken."""
    password: str | None = Field(None, repr=False, coerce_numbers_to_str=True)
    """For browsers, and as the API's bearer token. LINEGLASS_CONSOLE_PASSWORD in the environment replaces it."""
    hostnames: tuple[str, ...] = ()
    """Further names or addresses by which the page is reached, such as a proxy's."""
    teaching_folders: dict[PositiveInt, SettingsPath] = Field(default_factory=dict)
    """By recipe number, the folder that its model was taught on. Marked images go there."""
