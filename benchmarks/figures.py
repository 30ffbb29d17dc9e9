"""Prints the accuracy and speed on the KITTI odometry, EuRoC and TUM RGB-D sequences under a folder."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ANYRIG = Path(__file__).resolve().parent.parent / "build/bin/anyrig"


@dataclass
class Sequence:
    folder: Path
    truth: Path
    one_camera: list[str | Path]


def sequences_under(root: Path) -> Iterator[Sequence]:
    for folder, children, files in root.walk(follow_symlinks=True):
        children.sort()
        if "image_0" in children:
            truth = folder.parent.parent / "poses" / f"{folder.name}.txt"
            yield Sequence(folder, truth, [folder / "image_0", "--calib", folder / "calib.txt"])
        elif "mav0" in children:
            camera = folder / "mav0/cam0"
            yield Sequence(folder, folder, [camera / "data", "--calib", camera / "sensor.yaml"])
        elif "rgb.txt" in files and (sensor := re.search(r"freiburg\d", folder.name)):
            yield Sequence(folder, folder, [folder / "rgb", "--calib", sensor[0]])
        else:
            continue
        children.clear()


def anyrig(*words: str | Path) -> str:
    result = subprocess.run([ANYRIG, *words], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(result.stderr.strip().splitlines()[-1])
    return result.stdout


def scores_of(run: Path, truth: Path, is_metric: bool) -> dict[str, float]:
    estimate = run / "trajectory.tum"
    if truth.suffix == ".txt":
        # KITTI's poses have no times. Its rows are the frames, of which the images may be the first few.
        rows = truth.read_text().splitlines()[: json.loads((run / "summary.json").read_text())["frames"]]
        truth = run / "truth.txt"
        truth.write_text("\n".join(rows))
    flags = ["--json", "--no-plot"] + ([] if is_metric else ["--scale"])
    return {
        name: value
        for name, value in json.loads(anyrig("eval", estimate, truth, *flags)).items()
        if value is not None
    }


def row_of(sequence: Sequence, inputs: list[str | Path]) -> tuple[str, bool]:
    with tempfile.TemporaryDirectory() as folder:
        anyrig("run", *inputs, "-o", folder)
        summary = json.loads((Path(folder) / "summary.json").read_text())
        is_metric = summary["scale"] in ("stereo", "depth", "rig motion")
        scores = scores_of(Path(folder), sequence.truth, is_metric)
    cells = [
        sequence.folder.name,
        summary["scale"] if is_metric else "fitted",
        f"{summary['posed']} of {summary['frames']}",
        f"{scores['ate_m']:.3g}",
        f"{scores['drift_pct']:.2f}" if "drift_pct" in scores else "",
        f"{summary['time_s']['wall']:.2f}",
        f"{summary['frame_latency_ms']['p99']:.1f}",
    ]
    return f"| {' | '.join(cells)} |", is_metric


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    sequences = list(sequences_under(parser.parse_args().folder.resolve()))
    if not sequences:
        parser.error("no folder under it holds image_0, mav0 or rgb.txt")
    print(f"| Sequence | Scale | Posed | ATE m | Drift % | Wall s | 99th percentile ms |\n{'|---' * 7}|")
    failed = False
    for sequence in sequences:
        try:
            row, is_metric = row_of(sequence, [sequence.folder])
            print(row, flush=True)
            if is_metric:
                print(row_of(sequence, sequence.one_camera)[0], flush=True)
        except (RuntimeError, OSError) as error:
            print(f"{sequence.folder}: {error}", file=sys.stderr)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
