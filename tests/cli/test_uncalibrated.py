"""anyrig run and calibrate, on simulated recordings whose calibration is withheld."""

import json
import signal
import subprocess
import time

import pytest
from command import ANYRIG, anyrig

PINHOLE = """cam0:
  camera_model: pinhole
  intrinsics: [240, 240, 203, 66]
  distortion_model: radtan
  distortion_coeffs: [-0.08, 0.02, 0, 0]
  resolution: [416, 128]
"""
SKEWED_FISHEYE = """cam1:
  camera_model: pinhole
  intrinsics: [170, 170, 163, 78]
  distortion_model: equidistant
  distortion_coeffs: [0.02, -0.01, 0, 0]
  resolution: [320, 160]
  T_cn_cnm1:
  - [0.9961947, 0, -0.0871557, -0.48]
  - [0, 1, 0, 0.14]
  - [0.0871557, 0, 0.9961947, 0]
  - [0, 0, 0, 1]
"""
PORTRAIT_FISHEYE = """cam0:
  camera_model: pinhole
  intrinsics: [130, 130, 122, 198]
  distortion_model: equidistant
  distortion_coeffs: [0.03, -0.01, 0, 0]
  resolution: [240, 400]
"""


def simulate(folder, rig, *flags):
    (folder / "true.yaml").write_text(rig)
    anyrig(
        "simulate",
        "--rig",
        folder / "true.yaml",
        "--noise",
        "1",
        "--format",
        "pgm",
        *flags,
        "-o",
        folder / "in",
    )
    return folder / "in"


def summary_of(out):
    return json.loads((out / "summary.json").read_text())


def score(out, recording):
    files = [out / "trajectory.tum", recording / "truth.tum"]
    return json.loads(anyrig("eval", *files, "--scale", "--json", "--no-plot").stdout)


@pytest.fixture(scope="module")
def handheld(tmp_path_factory):
    flags = ["--world", "room", "--length", "3", "--fps", "15", "--drop", "0.25", "--depth"]
    return simulate(tmp_path_factory.mktemp("handheld"), PORTRAIT_FISHEYE, *flags)


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    flags = ["--length", "70", "--fps", "30,20", "--clock-offset", "0,0.037"]
    return simulate(tmp_path_factory.mktemp("drive"), PINHOLE + SKEWED_FISHEYE, *flags)


def test_finds_a_portrait_fisheye_at_an_uneven_frame_rate(handheld, tmp_path):
    for threads in "1", "3":
        anyrig("run", handheld / "cam0", "--threads", threads, "-o", tmp_path / threads)
    for name in "rig.yaml", "trajectory.tum":
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "3" / name).read_bytes()
    camera = summary_of(tmp_path / "1")["cameras"][0]
    assert (camera["model"], camera["focal"]) == ("kannala-brandt", "measured")
    assert abs(camera["focal_px"] - 130) < min(1.3, 3 * camera["sigma"]["focal_px"])
    assert score(tmp_path / "1", handheld)["ate_m"] < 0.005


def test_depth_gives_an_uncalibrated_camera_metres(handheld, tmp_path):
    anyrig("run", handheld / "cam0", "--depth", handheld / "depth", "--depth-scale", "1000", "-o", tmp_path)
    assert summary_of(tmp_path)["cameras"][0]["focal"] == "measured"
    assert score(tmp_path, handheld)["scale"] == pytest.approx(1, abs=0.01)


def test_says_that_a_straight_drive_hides_the_focal_length(tmp_path):
    (tmp_path / "line.tum").write_text("".join(f"{i / 10} 0 0 {i} 0 0 0 1\n" for i in range(40)))
    recording = simulate(tmp_path, PINHOLE, "--path", tmp_path / "line.tum")
    result = anyrig("run", recording / "cam0", "-o", tmp_path / "out")
    camera = summary_of(tmp_path / "out")["cameras"][0]
    assert camera["focal"] == "unobservable"
    assert "focal_px" not in camera["sigma"]
    assert 200 < camera["focal_px"] < 350
    assert "does not show the focal length" in result.stderr


def test_an_assistant_camera_gives_metres(drive, tmp_path):
    anyrig("run", drive / "cam0", drive / "cam1", "--baseline", "0.5", "-o", tmp_path / "run")
    summary = summary_of(tmp_path / "run")
    assert summary["clock_offsets_s"] == pytest.approx([0, 0.037], abs=0.002)
    assert [camera["focal_px"] for camera in summary["cameras"]] == pytest.approx([240, 170], rel=0.01)
    assert score(tmp_path / "run", drive)["scale"] == pytest.approx(1, abs=0.01)

    anyrig("export", tmp_path / "run", "-o", tmp_path / "export")
    assert (tmp_path / "export/rig.yaml").read_bytes() == (tmp_path / "run/rig.yaml").read_bytes()


def test_calibrates_in_units_of_the_spacing_without_a_baseline(drive, tmp_path):
    assert "not metres" in anyrig("calibrate", drive / "cam0", drive / "cam1", "-o", tmp_path).stderr
    mounting = json.loads(anyrig("info", tmp_path / "rig.yaml", "--json").stdout)["cameras"][1][
        "cam_from_cam0"
    ]
    assert [row[3] for row in mounting[:3]] == pytest.approx([-0.96, 0.28, 0], abs=0.03)
    assert mounting[2][0] == pytest.approx(0.0872, abs=0.005)


def test_ctrl_c_ends_the_calibration(drive, tmp_path):
    with subprocess.Popen([ANYRIG, "run", drive / "cam0", drive / "cam1", "-o", tmp_path / "out"]) as process:
        while not (tmp_path / "out").exists():
            time.sleep(0.01)
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert not (tmp_path / "out/rig.yaml").exists()


def test_refuses_flags_that_do_not_apply(drive, tmp_path):
    def refusal(*words):
        return anyrig("run", drive / "cam0", *words, "-o", tmp_path, status=1).stderr

    assert "two cameras" in refusal("--baseline", "0.5")
    assert "have a calibration" in refusal(drive / "cam1", "--calib", drive / "rig.yaml", "--baseline", "0.5")
    assert "needs a calibration" in refusal("--fixed-calibration")
