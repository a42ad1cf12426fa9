"""Sources of frames, all behind `base.Camera`."""
