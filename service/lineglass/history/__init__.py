"""Stored results and evidence images."""
