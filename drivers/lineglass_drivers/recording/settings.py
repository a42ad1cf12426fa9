"""The `[recording]` table of a station file."""

import math
from typing import Self

from pydantic import Field, PositiveFloat, model_validator

from lineglass_drivers.errors import InputError
from lineglass_drivers.settings import Settings, SettingsPath

MB = 1_000_000
MODELS_A_FILE = 4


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

    def check_room_for(self, model_bytes: int) -> None:
        """Each file begins with the model, so one that is hardly larger would repeat it for every frame."""
        if self.file_mb < (least_mb := MODELS_A_FILE * model_bytes / MB):
            raise InputError(
                f"each file of a recording holds the model, so recording.file_mb must be at least {math.ceil(least_mb)}"
            )
