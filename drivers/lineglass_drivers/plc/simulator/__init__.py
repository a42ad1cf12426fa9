"""Plays the PLC, to commission a station."""
