"""The `[history]` table of a station file."""

from pydantic import Field, PositiveInt

from lineglass_drivers.settings import Settings, SettingsPath

MAX_DAYS = 36_500


class HistorySettings(Settings):
    folder: SettingsPath
    """Where results and evidence images are stored."""
    quota_mb: float = Field(20_000, ge=1)
    """Beyond this the oldest images are removed, and when none is left, the oldest results."""
    keep_days: float | None = Field(None, gt=0, le=MAX_DAYS)
    """Older results are removed, unless they belong to a specimen. By default only the quota removes any."""
    keep_images_days: float | None = Field(None, gt=0, le=MAX_DAYS)
    """The same for images alone."""
    accept_image_every: PositiveInt | None = None
    """Every reject keeps its image, and one accept in this many. By default 20, or 1 for a hardness tester that
    takes its images one at a time."""
