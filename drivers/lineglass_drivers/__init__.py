"""Cameras, PLC links and file formats. Nothing here imports from `lineglass`."""
