"""The commands, as functions. Each keyword is the flag of the same name, and None is the flag's default."""

from collections.abc import Callable, Sequence
from typing import Literal

from anyrig import _core
from anyrig._types import Map, Path, Paths, map_of

Progress = Callable[[str, int, int], object]


def run(
    inputs: Paths,
    output: Path,
    *,
    calib: Paths | None = None,
    calib_unit: str | None = None,
    depth: Path | None = None,
    depth_scale: float | None = None,
    fps: float | None = None,
    topics: str | Sequence[str] | None = None,
    mask: Paths | None = None,
    side_by_side: bool = False,
    baseline: float | None = None,
    map: Path | None = None,
    odometry: Literal["sparse", "window", "streamrig"] | None = None,
    model: str | None = None,
    place_model: str | None = None,
    device: str | None = None,
    precision: Literal["auto", "fp32", "bf16"] | None = None,
    front_end: str | None = None,
    block: int | None = None,
    long_history: bool = False,
    dense: bool = False,
    odometry_only: bool = False,
    fixed_calibration: bool = False,
    fleet: str | None = None,
    name: str | None = None,
    fleet_wait: float | None = None,
    tls: tuple[Path, Path, Path] | None = None,
    view: str | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Map:
    """`anyrig run`: turns a recording into a trajectory and a map, and writes them into `output`.

    `progress(task, done, total)` is called about ten times a second. After Ctrl-C, or an exception in
    `progress`, the frames read so far are finished and written, and then the exception is raised.
    """
    return map_of(_core.run(locals()))


def merge(
    runs: Sequence[Path],
    output: Path,
    *,
    model: str | None = None,
    device: str | None = None,
    precision: Literal["auto", "fp32", "bf16"] | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> None:
    """`anyrig merge`: joins the runs of several robots or days into one map, which `load_map` reads."""
    _core.merge(locals())


def export(
    run: Path,
    output: Path,
    *,
    format: str | Sequence[str] | None = None,
    camera: int | Sequence[int] | None = None,
    robot: str | None = None,
    level: bool = False,
    up: Sequence[float] | None = None,
    camera_height: float | None = None,
    cell: float | None = None,
    obstacle_heights: tuple[float, float] | None = None,
    overwrite: bool = False,
) -> None:
    """`anyrig export`: writes the results of a stored map, and other formats on request."""
    _core.export(locals())


def load_map(run: Path) -> Map:
    """Reads the folder or the map.db of a run, even a killed one, or of a merge."""
    return map_of(_core.load_map(run))
