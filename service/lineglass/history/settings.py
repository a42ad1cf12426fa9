"""The `[history]` table of a station file."""

from lineglass_drivers.settings import Settings, SettingsPath


class HistorySettings(Settings):
    folder: SettingsPath
    """Where results and evidence images are stored."""
