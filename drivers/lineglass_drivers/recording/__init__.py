"""Recordings: MCAP files of lossless frames, triggers, results, and the recipe with its model."""
