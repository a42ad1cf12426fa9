"""The defect inspector: snake, probabilistic neural network and re-segmentation."""
