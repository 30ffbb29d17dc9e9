"""anyrig simulate, as its users see it."""

import signal
import subprocess
import time

import numpy as np
import pytest
from command import ANYRIG, anyrig
from PIL import Image

SMALL = ["--rig", "stereo", "--size", "0.1", "--length", "5"]


def simulate(folder, *arguments, status=0):
    return anyrig("simulate", "-o", folder, *arguments, status=status)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def times_s(folder):
    return [int(path.stem) / 1e9 for path in sorted(folder.iterdir())]


def test_a_recording_has_its_truth_and_depth(tmp_path):
    assert "--depth-scale 256" in simulate(tmp_path, *SMALL, "--depth").stdout
    assert times_s(tmp_path / "cam0") == pytest.approx(np.loadtxt(tmp_path / "truth.tum")[:, 0])
    depth_m = np.asarray(Image.open(min((tmp_path / "depth").iterdir()))) / 256
    assert depth_m[-1, 62] == pytest.approx(1.65 * 718 / 183, rel=0.1)


def test_its_rig_and_truth_render_it_again_on_any_thread_count(tmp_path):
    simulate(tmp_path / "a", *SMALL)
    given = [
        "--rig",
        tmp_path / "a/rig.yaml",
        "--path",
        tmp_path / "a/truth.tum",
        "--noise",
        "2",
        "--traffic",
        "1",
    ]
    for threads in "15":
        simulate(tmp_path / threads, *given, "--format", "pgm", "--threads", threads)
    assert contents(tmp_path / "1") == contents(tmp_path / "5")
    assert times_s(tmp_path / "1/cam1") == times_s(tmp_path / "a/cam1")


def test_faults_reach_the_files(tmp_path):
    faults = "--fps 10,20 --clock-offset 0,0.037 --knock 1,0.2,0,0.7,0 --cover 0,0,0.05 --cover 0,0.25,0.35"
    simulate(tmp_path, *SMALL, *faults.split())
    assert times_s(tmp_path / "cam1")[:2] == pytest.approx([0.963, 1.013])
    lit = [np.asarray(Image.open(path)).any() for path in sorted((tmp_path / "cam0").iterdir())]
    assert lit[:5] == [False, True, True, False, True]
    mounts = np.loadtxt(tmp_path / "calibration_truth.csv", delimiter=",", skiprows=1)
    assert mounts[3:5, 2:] == pytest.approx(np.array([[0, 0, 0], [0, 0.7, 0]]))


def test_recordings_are_never_mixed(tmp_path):
    simulate(tmp_path, *SMALL, "--depth")
    before = contents(tmp_path)
    assert "--overwrite" in simulate(tmp_path, *SMALL, status=1).stderr
    simulate(tmp_path, *SMALL, "--overwrite", "--noise", "-1", status=1)
    assert contents(tmp_path) == before

    simulate(tmp_path, "--rig", "mono", "--size", "0.1", "--length", "2", "--overwrite")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cam0", "rig.yaml", "truth.tum"]
    assert len(times_s(tmp_path / "cam0")) == len(np.loadtxt(tmp_path / "truth.tum"))

    (tmp_path / "cam0/holiday.png").touch()
    assert "holiday.png" in simulate(tmp_path, *SMALL, "--overwrite", status=1).stderr


@pytest.mark.parametrize(
    "arguments, named",
    [
        ("--rig tripod", "kitti-360"),
        ("--fps 10,20", "4 cameras"),
        ("--cover 7,0,1", "--cover"),
        ("--length nan", "length"),
    ],
)
def test_bad_options_are_named(tmp_path, arguments, named):
    assert named in simulate(tmp_path, *arguments.split(), status=1).stderr


def test_ctrl_c_leaves_a_whole_recording(tmp_path):
    command = [ANYRIG, "simulate", "-o", tmp_path, "--rig", "stereo", "--length", "500", "--threads", "1"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and len(list(tmp_path.glob("cam1/*.png"))) < 2:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    truth_s = np.loadtxt(tmp_path / "truth.tum")[:, 0]
    assert times_s(tmp_path / "cam0") == times_s(tmp_path / "cam1") == pytest.approx(truth_s)
    assert len(truth_s) < 400
