"""Times Python against C++, turn about, on folders of grey images that are named by their nanoseconds."""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

import anyrig

PROGRAMS = Path(__file__).resolve().parent.parent / "build/bin"

Trial = Callable[[Path], float]


def timed(work: Callable[[Path], object]) -> Trial:
    def trial(folder: Path) -> float:
        began = time.perf_counter()
        work(folder)
        return time.perf_counter() - began

    return trial


def compare(name: str, python: Trial, cpp: Trial, rounds: int) -> None:
    seconds: dict[Trial, list[float]] = {python: [], cpp: []}
    for number in range(rounds):
        for trial in (python, cpp) if number % 2 else (cpp, python):
            with tempfile.TemporaryDirectory() as folder:
                seconds[trial].append(trial(Path(folder)))
    for label, statistic in (("median", statistics.median), ("least", min)):
        ours, theirs = statistic(seconds[python]), statistic(seconds[cpp])
        print(f"{name}, {label}: Python {ours:.3f} s, C++ {theirs:.3f} s, ratio {ours / theirs:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path)
    parser.add_argument("--calib", required=True, type=Path)
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()
    inputs, calib = arguments.inputs, arguments.calib
    files = zip(*(sorted(folder.iterdir()) for folder in inputs), strict=True)
    frames = [(int(paths[0].stem), [np.array(Image.open(path)) for path in paths]) for paths in files]

    def track(_: Path) -> None:
        tracker = anyrig.Tracker(calib)
        for time_ns, images in frames:
            tracker.add(time_ns, *images)
        tracker.finish()

    def stream(folder: Path) -> float:
        return float(subprocess.check_output([PROGRAMS / "streaming", calib, folder / "map.db", *inputs]))

    def command(folder: Path) -> None:
        subprocess.check_output([PROGRAMS / "anyrig", "run", *inputs, "--calib", calib, "-o", folder])

    compare("Tracker", timed(track), stream, arguments.rounds)
    compare(
        "run", timed(lambda folder: anyrig.run(inputs, folder, calib=calib)), timed(command), arguments.rounds
    )


if __name__ == "__main__":
    main()
