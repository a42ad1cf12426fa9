"""A watched folder, for a tester that only saves images."""
