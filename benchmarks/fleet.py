#!/usr/bin/env python3
"""Sixteen simulated robots, each a process, share one loop of streets and one server on loopback.

Each drives its own part in a lane and on a clock of its own, and goes on over the next robot's part.
Their joint ATE is compared with that of one robot which drives the whole loop.
"""

import argparse
import json
import shutil
import socket
import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

ANYRIG = Path(__file__).parents[1] / "build/bin/anyrig"
Rows = NDArray[np.float64]  # of a TUM file


def anyrig(*arguments: str | Path) -> str:
    return subprocess.run([ANYRIG, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def save(path: Path, rows: Rows) -> Path:
    np.savetxt(path, rows, fmt="%.9f")
    return path


def length_km(rows: Rows) -> float:
    return float(np.linalg.norm(np.diff(rows[:, 1:4], axis=0), axis=1).sum()) / 1000


def ate_m(estimate: Path, truth: Path) -> float:
    return float(json.loads(anyrig("eval", estimate, truth, "--json", "--no-plot"))["ate_m"])


def part_of(route: Rows, robot: int, robots: int) -> Rows:
    share = len(route) // (robots + 1)
    rows = route[robot * share : (robot + 2) * share].copy()
    rows[:, 0] += 1000 * robot
    rows[:, 1:4] += Rotation.from_quat(rows[:, 4:]).apply([0.5 * (robot % 3 - 1), 0, 0.4 * (robot % 2)])
    return rows


def render(folder: Path, names: list[str], options: argparse.Namespace) -> None:
    stereo = ["--rig", "stereo", "--seed", options.seed, "--format", "pgm"]
    anyrig(
        "simulate", "-o", folder / "route", *stereo, "--loop", "--length", options.length, "--size", "0.02"
    )
    layout = folder / "route/truth.tum"
    route = np.loadtxt(layout)
    paths = {name: part_of(route, robot, len(names)) for robot, name in enumerate(names)}
    for name, rows in {**paths, "alone": route}.items():
        where: list[str | Path] = ["--layout", layout, "--path", save(folder / f"{name}.tum", rows)]
        anyrig("simulate", "-o", folder / name, *stereo, *where, "--size", options.size, "--noise", "2")


def drive_together(folder: Path, names: list[str]) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        endpoint = f"127.0.0.1:{listener.getsockname()[1]}"
    commands: list[list[str | Path]] = [["serve", "-o", folder / "fleet", "--listen", endpoint]]
    commands[0] += ["--robots", str(len(names))]
    for name in names:
        fleet = ["--fleet", endpoint, "--name", name, "--threads", "1", "--overwrite"]
        commands.append(["run", folder / name, "-o", folder / "runs" / name, *fleet])
    server, *robots = (subprocess.Popen([ANYRIG, *command]) for command in commands)
    if any([robot.wait() for robot in robots]):
        server.terminate()
    if server.wait() != 0:
        raise SystemExit("a process failed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the recordings, which are used again, and the results")
    parser.add_argument("--robots", type=int, default=16)
    parser.add_argument("--length", default="500", help="of the loop, in metres")
    parser.add_argument("--size", default="0.4", help="factor on images of 1241 x 376")
    parser.add_argument("--seed", default="1")
    options = parser.parse_args()
    folder: Path = options.folder
    names = [f"r{robot:02}" for robot in range(options.robots)]
    if not (folder / "alone").exists():
        render(folder, names, options)
    shutil.rmtree(folder / "fleet", ignore_errors=True)
    anyrig("run", "--overwrite", folder / "alone", "-o", folder / "alone/run")
    drive_together(folder, names)

    truths = [np.loadtxt(folder / name / "truth.tum") for name in names]
    estimates = [np.loadtxt(folder / f"fleet/trajectories/{name}.tum") for name in names]
    joint = ate_m(
        save(folder / "joint.tum", np.vstack(estimates)), save(folder / "truth.tum", np.vstack(truths))
    )
    alone = ate_m(folder / "alone/run/trajectory.tum", folder / "alone/truth.tum")
    own = [ate_m(folder / f"runs/{name}/trajectory.tum", folder / name / "truth.tum") for name in names]
    summaries = [json.loads((folder / f"runs/{name}/summary.json").read_text()) for name in names]
    sent_mb = sum(summary["fleet"]["bytes_sent"] for summary in summaries) / 1e6
    print("groups:", json.loads((folder / "fleet/summary.json").read_text())["groups"])
    print(f"ATE: {joint:.3f} m jointly, {alone:.3f} m for one robot on the whole loop")
    print(f"ATE of each robot on its own part: {np.mean(own):.3f} m on average")
    print(f"sent: {sent_mb / sum(map(length_km, truths)):.1f} MB per km")


if __name__ == "__main__":
    main()
