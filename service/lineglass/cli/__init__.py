"""The `lineglass` command."""
