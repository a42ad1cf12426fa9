"""The dual-resolution method as one would assemble it from scikit-image."""

import numpy as np
from skimage import feature, filters, measure, morphology, segmentation, transform

REDUCTION = 8


def measure_with_scikit_image(grey):
    """Chan-Vese on a reduced image, again at full resolution, and a Hough transform at each vertex."""
    small = transform.downscale_local_mean(grey, REDUCTION)
    dark = segmentation.morphological_chan_vese(small, 15, small < filters.threshold_otsu(small), smoothing=1)
    regions = measure.regionprops(measure.label(segmentation.clear_border(morphology.closing(dark))))
    if not regions or (blob := max(regions, key=lambda region: region.area_filled)).area < 8:
        return []
    mask = np.zeros(small.shape, bool)
    mask[blob.slice] = blob.image_convex
    top, left = np.maximum(np.array(blob.bbox[:2]) - 2, 0) * REDUCTION
    bottom, right = (np.array(blob.bbox[2:]) + 2) * REDUCTION
    patch = grey[top:bottom, left:right].astype(float)
    start = np.kron(mask, np.ones((REDUCTION, REDUCTION), bool))[top:, left:][: patch.shape[0], : patch.shape[1]]
    inside = segmentation.morphological_chan_vese(patch, 8, start, smoothing=1) > 0
    points = np.argwhere(inside)[:, ::-1]
    if not len(points):
        return []
    offsets = (points - points.mean(axis=0)) @ (1, 1j)
    angle = np.angle(np.sum(offsets**4)) / 4
    corners = [points[np.argmax((offsets * np.exp(-1j * (angle + k * np.pi / 2))).real)] for k in range(4)]
    radius = max(8, int(np.abs(offsets).max() / 4))
    vertices = [np.add(_hough_vertex(patch, corner, radius), (left, top)).tolist() for corner in corners]
    return [{"status": "ok", "vertices": vertices}]


def _hough_vertex(patch, corner, radius):
    origin = np.maximum(corner - radius, 0)
    window = patch[origin[1] : corner[1] + radius, origin[0] : corner[0] + radius]
    votes, angles, distances = transform.hough_line(feature.canny(window, 1.5, 0.7, 0.9, use_quantiles=True))
    first = np.unravel_index(votes.argmax(), votes.shape)
    crossing = votes * (np.abs(np.cos(angles - angles[first[1]])) < 0.26)
    if not crossing.any():
        return corner
    rows, columns = np.transpose([first, np.unravel_index(crossing.argmax(), votes.shape)])
    vertex = origin + np.linalg.solve(np.c_[np.cos(angles[columns]), np.sin(angles[columns])], distances[rows])
    return vertex if np.linalg.norm(vertex - corner) < radius else corner
