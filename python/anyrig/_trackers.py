"""Trackers that take their images one frame at a time."""

import math
import operator
import os
import tempfile
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anyrig import _core
from anyrig._core import Error
from anyrig._types import Camera, Estimate, Map, Mount, Path, Paths, cameras_of, map_of

Calibration = Paths | Camera | Sequence[Camera]


def read_calibration(calib: Paths) -> list[Camera]:
    """Reads calibration files of any format that `--calib` takes, if they state their image sizes."""
    return cameras_of(_core.read_cameras(_listed(calib)))


class Tracker:
    """SLAM on a stream of frames.

    With `output`, the map is stored there as it grows, and `finish` adds the trajectory, cloud and rig.
    With `live`, tracking never waits for mapping, so results may differ from run to run.
    """

    def __init__(
        self,
        calib: Calibration,
        output: Path | None = None,
        *,
        map: Path | None = None,
        odometry_only: bool = False,
        fixed_calibration: bool = False,
        live: bool = False,
        threads: int | None = None,
        overwrite: bool = False,
    ) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="anyrig-") if output is None else None
        folder = self._scratch.name if self._scratch else output
        self._core = _core.Tracker({**locals(), "calib": _listed(calib), "output": folder})
        self._clock = _Clock()
        self._lock = threading.Lock()

    def add(
        self,
        time_ns: int,
        *images: ArrayLike | None,
        depth: ArrayLike | None = None,
        depth_scale: float | None = None,
    ) -> Estimate | None:
        """Takes a grey or BGR image, or None, for each camera. The arrays may be reused once it returns.

        `depth` is camera 0's, in metres or else in `depth_scale` units per metre. The answer is for the
        newest complete frame, or None while a frame waits for another camera.
        """
        arrays = [_image(image) for image in images]
        if depth is not None and (not arrays or arrays[0] is None):
            raise Error("depth belongs to an image of camera 0; pass them together")
        depth_array = None if depth is None else _depth(depth, depth_scale)
        with self._lock:
            self._clock.check(time_ns, arrays)
            fields = self._core.add(time_ns, arrays, depth_array, depth_scale or 1.0)
            self._clock.advance(time_ns, arrays)
        return None if fields is None else Estimate(*fields)

    def finish(self) -> Map:
        """Refines the map, and poses every frame against it. That ends the tracker."""
        with self._lock:
            fields = self._core.finish()
        if self._scratch:
            self._scratch.cleanup()
        return map_of(fields)


class CalibrationTracker:
    """Follows how the cameras of a calibrated rig turn in their mounts, as `anyrig calibrate` does."""

    def __init__(self, calib: Calibration, *, threads: int | None = None) -> None:
        self._core = _core.CalibrationTracker({"calib": _listed(calib), "threads": threads})
        self._clock = _Clock()
        self._lock = threading.Lock()

    def add(self, time_ns: int, *images: ArrayLike | None) -> list[Mount]:
        """Takes an image, or None, for each camera, and answers for each. Camera 0 never turns."""
        arrays = [_image(image) for image in images]
        with self._lock:
            self._clock.check(time_ns, arrays)
            rows = self._core.add(time_ns, arrays)
            self._clock.advance(time_ns, arrays)
        return [Mount(*row) for row in rows]

    @property
    def cameras(self) -> list[Camera]:
        """The given calibration, with the corrections that are significant by now."""
        with self._lock:
            return cameras_of(self._core.cameras())


class _Clock:
    """Refuses a frame out of order before any of it reaches the tracker, which so stays usable."""

    def __init__(self) -> None:
        self._time_ns: int | None = None
        self._cameras: set[int] = set()

    def check(self, time_ns: int, images: Sequence[object]) -> None:
        if isinstance(time_ns, float):
            raise TypeError(f"time_ns is a whole number of nanoseconds, not {time_ns}")
        if self._time_ns is None or operator.index(time_ns) > self._time_ns:
            return
        if time_ns < self._time_ns or self._cameras & _present(images):
            raise Error(f"the frame at {time_ns} ns is out of order: add images in order of time, each once")

    def advance(self, time_ns: int, images: Sequence[object]) -> None:
        self._cameras = _present(images) | (self._cameras if time_ns == self._time_ns else set())
        self._time_ns = time_ns


def _present(images: Sequence[object]) -> set[int]:
    return {camera for camera, image in enumerate(images) if image is not None}


def _listed(calib: Calibration) -> list[object]:
    items: list[object] = [calib] if isinstance(calib, str | os.PathLike | Camera) else list(calib)
    if not items:
        raise Error("the calibration is empty; give its files, or a Camera for each camera")
    return items


def _image(image: ArrayLike | None) -> NDArray[Any] | None:
    if image is None:
        return None
    array = np.asarray(image)
    if array.dtype != np.uint8:
        raise Error(f"images must be uint8, not {array.dtype}; scale them to 0..255, all by one factor")
    return _in_rows(array)


def _depth(depth: ArrayLike, scale: float | None) -> NDArray[Any]:
    array = np.asarray(depth)
    if scale is None and array.dtype.kind != "f":
        raise Error("depth in whole numbers needs depth_scale, its units per metre: 1000 for millimetres")
    if scale is not None and not 0 < scale < math.inf:
        raise Error(f"depth_scale is the depth's units per metre, and cannot be {scale}")
    array = _in_rows(array if array.dtype == np.uint16 else array.astype(np.float32, copy=False))
    if array.ndim != 2:
        raise Error(f"depth has one number for each pixel, not the shape {array.shape}")
    return array


def _in_rows(array: NDArray[Any]) -> NDArray[Any]:
    """The array itself if each row is one block of memory, as in a crop; else a copy."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim < 2 or array.size == 0 or array.flags.c_contiguous:
        return array
    row = array[0]
    return array if row.flags.c_contiguous and array.strides[0] >= row.nbytes else np.ascontiguousarray(array)
