"""What goes in and comes out. A pose is a 4 x 4 matrix named target_from_source."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Path = str | PathLike[str]
Paths = Path | Sequence[Path]
Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Camera:
    """A lens and its mounting. The first pixel's centre is (0, 0), and lengths are in metres."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    model: str = "pinhole"
    coefficients: Sequence[float] = ()
    cam_from_cam0: Floats = field(default_factory=lambda: np.eye(4))


@dataclass(frozen=True, eq=False)
class Trajectory:
    times_ns: NDArray[np.int64]
    world_from_cam0: Floats

    @property
    def positions(self) -> Floats:
        return self.world_from_cam0[:, :3, 3]

    def __len__(self) -> int:
        return len(self.times_ns)


@dataclass(frozen=True, eq=False, repr=False)
class Map:
    """A finished map. The points and `robots` are in the world of `trajectory`."""

    pieces: list[Trajectory]
    """Each in a world of its own, the largest first."""
    robots: dict[str, Trajectory]
    """Of a merged map: those in its largest group."""
    cameras: list[Camera]
    points: NDArray[np.float32]
    colours: NDArray[np.uint8]
    """Red, green and blue."""
    normals: NDArray[np.float32] | None
    """Only a dense map has them."""
    is_metric: bool
    loops: int

    @property
    def trajectory(self) -> Trajectory:
        return self.pieces[0]

    def __repr__(self) -> str:
        return f"<anyrig.Map of {len(self.trajectory)} poses and {len(self.points)} points>"


@dataclass(frozen=True, eq=False)
class Estimate:
    """A tracker's answer for one frame. While it is lost, the poses are None."""

    time_ns: int
    status: Literal["tracking", "rotation-only", "lost"]
    piece: int
    """Poses of different pieces are unrelated."""
    odom_from_cam0: Floats | None
    """Smooth, and drifting."""
    world_from_cam0: Floats | None
    """Jumps when a loop closes or the earlier map is recognised."""
    covariance: Floats
    """Of a twist (translation, rotation) in camera 0's frame, relative to the landmarks in view."""
    units_per_m: float
    scale_sigma: float
    is_keyframe: bool


@dataclass(frozen=True, eq=False)
class Mount:
    """How a camera has turned since it was calibrated."""

    state: Literal["ok", "moved", "unobservable"]
    rotation: Floats
    """A rotation vector in radians: tracked = Exp(rotation) @ given, for the rotation of cam_from_cam0."""
    covariance: Floats
    intrinsics_suspect: bool


def cameras_of(rows: list[tuple[Any, ...]]) -> list[Camera]:
    return [Camera(*row) for row in rows]


def map_of(fields: dict[str, Any]) -> Map:
    fields["pieces"] = [Trajectory(*arrays) for arrays in fields["pieces"]]
    fields["robots"] = {name: Trajectory(*arrays) for name, arrays in fields["robots"].items()}
    fields["cameras"] = cameras_of(fields["cameras"])
    return Map(**fields)
