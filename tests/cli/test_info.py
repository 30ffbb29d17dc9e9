"""anyrig info, and what all commands share."""

import functools
import json
import subprocess

import command
import pytest
import yaml
from command import ANYRIG
from PIL import Image

LENS = {"camera_model": "pinhole", "intrinsics": [50, 51, 32, 24], "resolution": [64, 48]}
# The program needs no activation.
anyrig = functools.partial(command.anyrig, env={})
CAM1_FROM_CAM0 = [[1, 0, 0, -0.25], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]


def cameras(*arguments):
    result = anyrig("info", *arguments, "--json")
    assert result.stderr == ""
    return json.loads(result.stdout)["cameras"]


@pytest.fixture
def rig(tmp_path):
    path = tmp_path / "rig.yaml"
    path.write_text(yaml.safe_dump({"cam0": LENS, "cam1": LENS | {"T_cn_cnm1": CAM1_FROM_CAM0}}))
    return path


@pytest.fixture
def images(tmp_path):
    folder = tmp_path / "left camera"
    folder.mkdir()
    for index, mode in enumerate(["P", "LA", "L", "RGBA"]):
        Image.new(mode, (64, 48)).save(folder / f"{index}.png")
    return folder


def test_a_calibration_has_no_frames(rig):
    second = cameras(rig)[1]
    assert (second["model"], second["fx"], second["fy"], second["frames"]) == ("pinhole", 50, 51, None)
    assert second["cam_from_cam0"] == CAM1_FROM_CAM0


def test_a_recording_need_not_have_a_calibration(images, rig):
    [bare] = cameras(images, "--fps", "25")
    assert (bare["width"], bare["frames"], bare["fx"], bare["cam_from_cam0"]) == (64, 4, None, None)
    assert bare["rate_hz"] == pytest.approx(25)
    assert [camera["fx"] for camera in cameras(images, "--calib", rig)] == [50]
    assert "0.250 m right" in anyrig("info", images, images, "--calib", rig).stdout


def test_a_simulated_recording_is_a_dataset(tmp_path):
    anyrig("simulate", "--rig", "stereo", "--size", "0.2", "--length", "3", "-o", tmp_path)
    assert cameras(tmp_path) == cameras(
        tmp_path / "cam0", tmp_path / "cam1", "--calib", tmp_path / "rig.yaml"
    )


def test_the_video_module_is_found(tmp_path):
    video = tmp_path / "clip.y4m"
    video.write_bytes(b"YUV4MPEG2 W64 H48 F30:1 Cmono\n" + 3 * (b"FRAME\n" + bytes(64 * 48)))
    [camera] = cameras(video)
    assert (camera["height"], camera["frames"]) == (48, 3)


def test_ffmpeg_is_not_loaded_for_images():
    assert "libavcodec" not in subprocess.check_output(["ldd", ANYRIG], text=True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["info", "--jsno"], "--jsno"),
        (["inof"], "inof"),
        (["info"], "required"),
        (["info", "absent"], "absent"),
    ],
)
def test_an_error_is_one_line_that_names_the_cause(arguments, cause):
    result = anyrig(*arguments, status=1)
    [line] = result.stderr.splitlines()
    assert line.startswith("anyrig: ")
    assert cause in line
    assert result.stdout == ""


def test_help_lists_the_commands():
    assert "info" in anyrig().stdout
    assert "--calib" in anyrig("info", "--help").stdout
