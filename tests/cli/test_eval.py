"""anyrig eval, judged by evo."""

import json
import os
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from command import ANYRIG
from evo.core import metrics, sync
from evo.tools import file_interface
from scipy.spatial.transform import Rotation


def run_eval(*arguments):
    return subprocess.run([ANYRIG, "eval", *arguments], capture_output=True, text=True, errors="replace")


def scores(*arguments):
    result = run_eval(*arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def drive(times_s, error=0.0, scale=1.0):
    """A winding road at about 10 m/s. With an error it drifts, and lies in a frame of its own."""
    random = np.random.default_rng(1)
    positions = np.c_[80 * np.sin(times_s / 15), 3 * np.sin(times_s / 7), 9 * times_s]
    positions += error * random.normal(0, 0.05, positions.shape).cumsum(0)
    turns = np.outer(np.cos(times_s / 15), [0, 0.5, 0]) + error * random.normal(
        0, 3e-4, positions.shape
    ).cumsum(0)
    frame = Rotation.from_rotvec(error * np.array([0.3, -1.0, 2.0]))
    return scale * frame.apply(positions) + 40 * error, frame * Rotation.from_rotvec(turns)


def write_tum(path, times_s, **faults):
    positions, rotations = drive(times_s, **faults)
    np.savetxt(path, np.c_[1.4e9 + times_s, positions, rotations.as_quat()], fmt="%.9f")
    return path


def write_kitti(path, count, **faults):
    positions, rotations = drive(np.arange(count) / 10, **faults)
    np.savetxt(path, np.dstack([rotations.as_matrix(), positions]).reshape(-1, 12))
    return path


def evo_ate(estimate, truth, with_scale):
    scale = estimate.align(truth, correct_scale=with_scale)[2]
    ape = metrics.APE(metrics.PoseRelation.translation_part)
    ape.process_data((truth, estimate))
    return {
        "ate_m": np.sqrt(np.mean(ape.error**2)),
        "max_error_m": ape.error.max(),
        "scale": scale,
        "pairs": truth.num_poses,
    }


def evo_drift(estimate, truth):
    """KITTI's choice of stretches, each scored by evo's relative pose error."""
    translations, rotations = [], []
    for first in range(0, truth.num_poses, 10):
        for length in range(100, 900, 100):
            last = np.searchsorted(truth.distances, truth.distances[first] + length, "right")
            if last < truth.num_poses:
                poses = [path.poses_se3[i] for path in (truth, estimate) for i in (first, last)]
                error = metrics.RPE.rpe_base(*poses)
                translations.append(np.linalg.norm(error[:3, 3]) / length)
                rotations.append(np.degrees(Rotation.from_matrix(error[:3, :3]).magnitude()) / length)
    return {"drift_pct": 100 * np.mean(translations), "drift_deg_per_100m": 100 * np.mean(rotations)}


def assert_agrees(found, estimate, truth, with_scale):
    expected = evo_ate(estimate, truth, with_scale) | evo_drift(estimate, truth)
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("with_scale", [False, True])
@pytest.mark.parametrize("estimate_hz, truth_hz", [(10, 37), (37, 10)])
def test_tum_files_agree_with_evo(tmp_path, with_scale, estimate_hz, truth_hz):
    estimate = write_tum(
        tmp_path / "estimate.tum", np.arange(2.0031, 95, 1 / estimate_hz), error=1, scale=0.97
    )
    truth = write_tum(tmp_path / "truth.tum", np.arange(0, 100, 1 / truth_hz))
    found = scores(estimate, truth, *["--scale"] * with_scale)

    whole_truth, whole_estimate = (
        file_interface.read_tum_trajectory_file(path) for path in (truth, estimate)
    )
    paired_truth, paired_estimate = sync.associate_trajectories(whole_truth, whole_estimate)
    assert_agrees(found, paired_estimate, paired_truth, with_scale)
    assert found["truth_paired_pct"] == pytest.approx(100 * paired_truth.num_poses / whole_truth.num_poses)


def test_kitti_files_agree_with_evo(tmp_path):
    paths = write_kitti(tmp_path / "estimate.txt", 1000, error=1), write_kitti(tmp_path / "truth.txt", 1000)
    assert_agrees(scores(*paths), *map(file_interface.read_kitti_poses_file, paths), with_scale=False)


def test_kitti_truth_is_paired_by_row_or_not_at_all(tmp_path):
    truth = write_kitti(tmp_path / "truth.txt", 50)
    found = scores(write_tum(tmp_path / "whole.tum", np.arange(50) / 10), truth)
    assert found["ate_m"] < 1e-6 and found["drift_pct"] is None
    result = run_eval(write_tum(tmp_path / "short.tum", np.arange(49) / 9.6), truth)
    assert result.returncode == 1 and "49 poses" in result.stderr


def test_different_clocks_are_named(tmp_path):
    result = run_eval(
        write_tum(tmp_path / "a.tum", np.arange(9.0)), write_tum(tmp_path / "b.tum", np.arange(9) + 0.5)
    )
    assert result.returncode == 1 and "a.tum" in result.stderr and "--max-gap" in result.stderr


def test_the_plot_is_valid_whatever_the_names(tmp_path):
    name = "<b>&'é" + os.fsdecode(b"\xff\x01")
    estimate = write_tum(tmp_path / f"{name}.tum", np.arange(30.0), error=1)
    assert run_eval(estimate, write_tum(tmp_path / "truth.tum", np.arange(30.0))).returncode == 0
    plot = ElementTree.parse(tmp_path / f"{name}_error.svg").getroot()
    assert "<b>&'é??.tum" in "".join(plot.itertext())
    assert sum(len(shape.get("points", "").split()) == 30 for shape in plot) == 3


def test_the_plot_never_replaces_an_input(tmp_path):
    truth = write_tum(tmp_path / "truth.tum", np.arange(9.0))
    before = truth.read_bytes()
    assert run_eval(truth, truth, "--plot", truth).returncode == 1
    assert truth.read_bytes() == before
