"""Make the camera that a `[camera]` table describes."""

from lineglass_drivers.cameras.base import Camera
from lineglass_drivers.cameras.settings import CameraSettings


def make_camera(settings: CameraSettings, *, start_at: int = 0) -> Camera:
    """Return the camera, not yet open. Only its own driver is imported.

    `start_at` is how many frames an earlier process delivered: a replay or a simulation resumes after them.
    """
    match settings.kind:
        case "genicam":
            from lineglass_drivers.cameras.genicam.camera import GenicamCamera

            return GenicamCamera(settings)
        case "folder":
            from lineglass_drivers.cameras.folder.camera import FolderCamera

            return FolderCamera(settings)
        case "replay":
            from lineglass_drivers.cameras.replay import ReplayCamera

            return ReplayCamera(settings, start_at)
        case "simulated":
            from lineglass_drivers.cameras.simulated import SimulatedCamera

            return SimulatedCamera(settings, start_at)
