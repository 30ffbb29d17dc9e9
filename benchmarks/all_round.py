"""Times every command over image sizes, formats, camera counts and lengths. It renders its inputs once."""

import argparse
import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ANYRIG = ROOT / "build/bin/anyrig"
FFMPEG: list[str | Path] = [
    ROOT / ".env/bin/ffmpeg",
    "-loglevel",
    "error",
    "-framerate",
    "10",
    "-pattern_type",
    "glob",
    "-i",
]
PERIOD_NS = 100_000_000

Word = str | Path


@dataclass
class Case:
    name: str
    words: list[Word]


def rig_text(width: int, height: int, cameras: int) -> str:
    """Cameras of 80 degrees: one alone, or stereo pairs that look four ways."""
    focal, text = 0.6 * width, ""
    for number in range(cameras):
        cos, sin = math.cos(number // 2 * math.pi / 2), math.sin(number // 2 * math.pi / 2)
        pose = [[cos, 0, -sin, 0.25 - 0.5 * (number % 2)], [0, 1, 0, 0], [sin, 0, cos, -0.5], [0, 0, 0, 1]]
        text += (
            f"cam{number}:\n  camera_model: pinhole\n  resolution: [{width}, {height}]\n  T_cam_imu: {pose}\n"
        )
        text += f"  intrinsics: [{focal}, {focal}, {width / 2}, {height / 2}]\n"
    return text


def render(data: Path, width: int, height: int, cameras: int = 1, metres: int = 90) -> Path:
    folder = data / f"{width}x{height}-{cameras}-{metres}"
    if not (folder / "truth.tum").exists():
        (data / "rig.yaml").write_text(rig_text(width, height, cameras))
        flags = ["--length", str(metres), "--seed", "211", "--noise", "2", "--overwrite"]
        subprocess.run(
            [ANYRIG, "simulate", "--rig", data / "rig.yaml", *flags, "-o", folder],
            check=True,
            capture_output=True,
        )
    return folder


def write_bag(drive: Path, path: Path) -> None:
    sys.path.append(str(ROOT / "tests/cli"))
    import bags
    import numpy as np
    from PIL import Image

    files = sorted((drive / "cam0").iterdir())
    bags.write(
        path, (bags.image("/image", int(file.stem), np.asarray(Image.open(file))) for file in files), "mcap"
    )


def converted(drive: Path, kind: str) -> Path:
    """Camera 0 in another format. JPEG and video have colour planes, as cameras write them."""
    path, images = (
        drive / {"PNG": "cam0", "JPEG": "jpeg", "H.264": "video.mp4", "MCAP": "bag"}[kind],
        drive / "cam0/*.png",
    )
    tint = ["-vf", "colorchannelmixer=gg=0.9:bb=0.7"]
    if not path.exists() and kind == "JPEG":
        path.mkdir()
        subprocess.run(
            [*FFMPEG, images, *tint, "-pix_fmt", "yuvj420p", "-q:v", "3", path / "%d.jpg"], check=True
        )
    elif not path.exists() and kind == "H.264":
        bits_per_s = 2 * math.prod(map(int, drive.name.split("-")[0].split("x")))
        codec = ["-pix_fmt", "yuv420p", "-c:v", "libopenh264", "-b:v", str(bits_per_s)]
        subprocess.run([*FFMPEG, images, *tint, *codec, path], check=True)
    elif not path.exists():
        with ProcessPoolExecutor(1) as child:  # later children would inherit this process's peak memory
            child.submit(write_bag, drive, path).result()
    return path


def to_and_fro(drive: Path, frames: int) -> Path:
    folder = drive / f"to-and-fro-{frames}"
    if not folder.exists():
        folder.mkdir()
        files = sorted((drive / "cam0").iterdir())
        lap = files + files[-2:0:-1]
        for number in range(frames):
            (folder / f"{10**18 + number * PERIOD_NS}.png").symlink_to(lap[number % len(lap)])
    return folder


def sizes(data: Path) -> Iterator[Case]:
    for width, height in (320, 240), (1280, 720), (1920, 1080), (3840, 2160):
        drive = render(data, width, height)
        for kind in "PNG", "JPEG", "H.264", "MCAP":
            yield Case(
                f"{width}x{height} {kind}", ["run", converted(drive, kind), "--calib", drive / "rig.yaml"]
            )


def cameras(data: Path) -> Iterator[Case]:
    for count in 1, 2, 4, 8:
        yield Case(f"640x480, {count} cameras", ["run", render(data, 640, 480, count)])


def lengths(data: Path) -> Iterator[Case]:
    for metres in 90, 900, 9000:
        yield Case(f"320x240, {metres} m", ["run", render(data, 320, 240, metres=metres)])
    drive = render(data, 320, 240, metres=900)
    for frames in 10_000, 100_000:
        yield Case(
            "320x240, 900 m to and fro", ["run", to_and_fro(drive, frames), "--calib", drive / "rig.yaml"]
        )


def commands(data: Path) -> Iterator[Case]:
    for metres in 90, 900:
        drive, first, second = render(data, 640, 480, 2, metres), data / "first", data / "second"
        every: dict[str, list[Word]] = {
            "run": ["run", drive, "-o", first],
            "run --odometry-only": ["run", drive, "--odometry-only"],
            "run --dense": ["run", drive, "--dense"],
            "run --map": ["run", drive, "--map", first],
            "run, one camera": ["run", drive / "cam1", "--calib", drive / "rig.yaml", "-o", second],
            "run, uncalibrated": ["run", drive / "cam0", drive / "cam1", "--baseline", "0.5"],
            "calibrate": ["calibrate", drive],
            "merge": ["merge", first, second],
            "export": ["export", first],
            "export colmap,grid": ["export", first, "--format", "colmap,grid"],
            "info, recording": ["info", drive],
            "info, map": ["info", first / "map.db"],
            "eval": ["eval", first / "trajectory.tum", drive / "truth.tum"],
        }
        yield from (Case(f"{name}, {metres} m", words) for name, words in every.items())


def measure(case: Case, data: Path) -> str:
    words = list(case.words)
    if words[0] not in ("info", "eval"):
        words += ["--overwrite"] if "-o" in words else ["-o", data / "out", "--overwrite"]
    began = time.perf_counter()
    with (data / "log").open("w") as log:
        process = subprocess.Popen([ANYRIG, *words], stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit((data / "log").read_text())
    cells = [
        f"{time.perf_counter() - began:.2f}",
        f"{usage.ru_utime + usage.ru_stime:.2f}",
        usage.ru_maxrss // 1000,
    ]
    if words[0] == "run":
        summary = json.loads((Path(words[words.index("-o") + 1]) / "summary.json").read_text())
        latency = summary["frame_latency_ms"]
        cells += [
            f"{summary['posed']} of {summary['frames']}",
            f"{latency['median']:.1f}",
            f"{latency['p99']:.1f}",
        ]
    return f"| {case.name} | {' | '.join(map(str, cells))} |"


def main() -> None:
    tables = {table.__name__: table for table in (sizes, cameras, lengths, commands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", choices=tables, help="default: all")
    parser.add_argument("--data", type=Path, default=ROOT / "out/all-round", help="takes about 4 GB")
    arguments = parser.parse_args()
    data = arguments.data.resolve()
    data.mkdir(parents=True, exist_ok=True)
    for name in arguments.tables or tables:
        cases = list(tables[name](data))
        print(f"\n| {name} | Wall s | CPU s | MB | Posed | Median ms | 99th percentile ms |\n{'|---' * 7}|")
        for case in cases:
            print(measure(case, data), flush=True)


if __name__ == "__main__":
    main()
