"""Visual SLAM for any set of cameras."""

from anyrig._core import Error
from anyrig._core import version as __version__
from anyrig._jobs import export, load_map, merge, run
from anyrig._trackers import CalibrationTracker, Tracker, read_calibration
from anyrig._types import Camera, Estimate, Map, Mount, Trajectory

__all__ = [
    "CalibrationTracker",
    "Camera",
    "Error",
    "Estimate",
    "Map",
    "Mount",
    "Tracker",
    "Trajectory",
    "__version__",
    "export",
    "load_map",
    "merge",
    "read_calibration",
    "run",
]
