"""Real-time inspection: Vickers indentations and surface defects."""
