"""Solves .g2o or .g2o.xz pose graphs with anyrig and with GTSAM's Levenberg-Marquardt, and compares them.

Needs the `gtsam` package. Costs are sums of chi-squares, and times leave out reading the file.
"""

import argparse
import json
import lzma
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import gtsam
import numpy as np


@dataclass(frozen=True)
class Run:
    initial_cost: float
    final_cost: float
    iterations: int
    wall_s: float
    cpu_s: float


def pose_fields(pose: gtsam.Pose3) -> list[float]:
    return [*pose.translation(), *pose.rotation().toQuaternion().coeffs()]


def write_g2o(graph: gtsam.NonlinearFactorGraph, start: gtsam.Values, path: Path) -> None:
    """Writes the problem as GTSAM understood it, at full precision.

    It differs from the file where an information matrix is not positive definite, as in cubicle.
    """
    keys = start.keys()
    rows = [["VERTEX_SE3:QUAT", key, *pose_fields(start.atPose3(key))] for key in keys]
    for factor in map(graph.at, range(graph.size())):
        translation_first = np.roll(factor.noiseModel().information(), 3, axis=(0, 1))
        upper = translation_first[np.triu_indices(6)]
        rows.append(["EDGE_SE3:QUAT", *factor.keys(), *pose_fields(factor.measured()), *upper])
    path.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))


def run_anyrig(benchmark: Path, path: Path) -> Run:
    return Run(**json.loads(subprocess.check_output([benchmark, path])))


def run_gtsam(graph: gtsam.NonlinearFactorGraph, start: gtsam.Values) -> Run:
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    optimizer = gtsam.LevenbergMarquardtOptimizer(graph, start, gtsam.LevenbergMarquardtParams())
    solution = optimizer.optimize()
    wall_s, cpu_s = time.perf_counter() - wall_start, time.process_time() - cpu_start
    return Run(2 * graph.error(start), 2 * graph.error(solution), optimizer.iterations(), wall_s, cpu_s)


def compare(path: Path, benchmark: Path, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder) / "graph.g2o"
        plain.write_bytes(lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes())
        graph, start = gtsam.readG2o(str(plain), True)
        write_g2o(graph, start, plain)
        first = start.keys()[0]
        graph.addPriorPose3(first, start.atPose3(first), gtsam.noiseModel.Isotropic.Sigma(6, 1e-3))
        pairs = [(run_anyrig(benchmark, plain), run_gtsam(graph, start)) for _ in range(repeats)]

    ours, theirs = (min(runs, key=lambda run: run.wall_s) for runs in zip(*pairs, strict=True))
    print(path.name)
    for name, run in ("anyrig", ours), ("GTSAM", theirs):
        print(
            f"  {name:6} cost {run.initial_cost:.7g} -> {run.final_cost:.7g} in {run.iterations} iterations,"
            f" {run.wall_s:.3f} s wall, {run.cpu_s:.3f} s CPU"
        )
    print(
        f"  anyrig's cost {100 * (ours.final_cost / theirs.final_cost - 1):+.3f} %;"
        f" GTSAM takes {theirs.wall_s / ours.wall_s:.1f}x the wall time"
        f" and {theirs.cpu_s / ours.cpu_s:.1f}x the CPU"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", type=Path, nargs="+")
    parser.add_argument(
        "--benchmark", type=Path, default=Path(__file__).parent.parent / "build/bin/pose_graph_benchmark"
    )
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run of each counts")
    arguments = parser.parse_args()
    for path in arguments.graphs:
        compare(path, arguments.benchmark, arguments.repeats)


if __name__ == "__main__":
    main()
