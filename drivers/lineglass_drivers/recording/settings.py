"""The `[recording]` table of a station file."""

from typing import Self

from pydantic import Field, PositiveFloat, model_validator

from lineglass_drivers.settings import Settings, SettingsPath


class RecordingSettings(Settings):
    """Record all the time, into files that rotate."""

    folder: SettingsPath
    """Where the files go. Give each station its own."""
    file_mb: PositiveFloat = 500.0
    """A new file is begun before one grows past this size."""
    quota_mb: float = Field(default=20_000.0, gt=0, le=1e10)
    """The oldest recordings are deleted to stay under this, and to fit the disk. No other file is touched."""

    @model_validator(mode="after")
    def _holds_two_files(self) -> Self:
        if self.quota_mb < 2 * self.file_mb:
            raise ValueError(f"quota_mb ({self.quota_mb:g}) must be at least twice file_mb ({self.file_mb:g})")
        return self
