"""Side-by-side stereo, masks and live cameras."""

import json
import signal
import subprocess
import time

import numpy as np
import pytest
from command import ANYRIG, anyrig, error_of, info
from drive import Drive, colours_of, numbers_in, run
from PIL import Image
from rtsp_server import FFMPEG, Camera

LOGIN = "operator:hunter2"


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    return Drive(tmp_path_factory.mktemp("cameras"))


def side_by_side(drive):
    pairs = zip(drive.frames("cam0"), drive.frames("cam1"), strict=True)
    return [np.hstack([left, right]) for (_, left), (_, right) in pairs]


def test_a_side_by_side_video_is_two_cameras_in_every_pass(drive, tmp_path):
    frames, video = side_by_side(drive), tmp_path / "stereo.MKV"
    source = [
        "-f",
        "rawvideo",
        "-pix_fmt",
        "gray",
        "-s",
        "{1}x{0}".format(*frames[0].shape),
        "-r",
        "10",
        "-i",
        "-",
    ]
    subprocess.run(
        [FFMPEG, *source, "-c:v", "ffv1", video],
        input=np.array(frames).tobytes(),
        capture_output=True,
        check=True,
    )
    assert "--side-by-side" in error_of("info", video, "--calib", drive.calibration)
    found = run(tmp_path / "run", video, "--side-by-side", "--calib", drive.calibration)
    assert numbers_in(found)[:, 1:] == pytest.approx(numbers_in(drive.trajectory)[:, 1:], abs=1e-9)
    anyrig("export", tmp_path / "run", "-o", tmp_path / "export", "--format", "colmap")


def test_nothing_is_tracked_under_a_mask(drive, tmp_path):
    """The lower half of both cameras is red."""
    first = drive.frames("cam0")[0][1]
    half = len(first) // 2
    for sensor in "cam0", "cam1":
        (tmp_path / sensor).mkdir()
        for time_ns, pixels in drive.frames(sensor):
            rgb = np.dstack([pixels] * 3)
            rgb[-half:, :, 0] = 255
            Image.fromarray(rgb).save(tmp_path / sensor / f"{time_ns:019}.png")
    mask = np.ones_like(first)
    mask[-half:] = 0
    Image.fromarray(mask).save(tmp_path / "mask.png")

    def red_points(*options):
        run(tmp_path / "run", tmp_path, "--calib", drive.calibration, *options)
        colours = colours_of(tmp_path / "run")
        return np.count_nonzero(colours[:, 0] != colours[:, 1])

    assert red_points("--mask", "none", "none") > 10
    assert red_points("--mask", tmp_path / "mask.png", tmp_path / "mask.png") == 0
    found = numbers_in((tmp_path / "run/trajectory.tum").read_text())
    assert found == pytest.approx(numbers_in(drive.trajectory), abs=0.5)

    assert "one for each" in error_of("info", tmp_path, "--mask", tmp_path / "mask.png")
    Image.new("L", (64, 48), 255).save(tmp_path / "small.png")
    assert "is 64x48" in error_of("info", tmp_path, "--mask", "none", tmp_path / "small.png")


def test_a_live_camera_is_tracked_and_its_password_kept(drive, tmp_path):
    frames = side_by_side(drive)
    with Camera(frames[:1] * 10 + frames, 10, LOGIN) as camera:
        began_s = time.time()
        address = camera.address + "?token=hunter2"
        result = anyrig("run", address, "--side-by-side", "--calib", drive.calibration, "-o", tmp_path)
    poses = np.loadtxt(tmp_path / "trajectory.tum")
    assert began_s < poses[0, 0] < poses[-1, 0] < time.time()
    truth = numbers_in(drive.trajectory)[:, 1:4]
    assert all(np.linalg.norm(truth - position, axis=1).min() < 0.3 for position in poses[:, 1:4])
    assert np.linalg.norm(poses[-1, 1:4]) > 5
    assert f"rtsp://{camera.host} stopped sending" in result.stderr
    for text in [
        result.stdout.encode(),
        result.stderr.encode(),
        *map(type(tmp_path).read_bytes, tmp_path.iterdir()),
    ]:
        assert b"hunter2" not in text
    assert "live cameras" in error_of("export", tmp_path, "-o", tmp_path / "export", "--format", "colmap")


def test_a_run_that_falls_behind_drops_frames(drive, tmp_path):
    with Camera(side_by_side(drive)[:1] * 120, 30, LOGIN) as camera:
        command = [
            ANYRIG,
            "run",
            camera.address,
            "--side-by-side",
            "--calib",
            drive.calibration,
            "-o",
            tmp_path,
        ]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for sent, number in (30, signal.SIGSTOP), (80, signal.SIGCONT):
            while camera.sent < sent and process.poll() is None:
                time.sleep(0.01)
            process.send_signal(number)
        assert process.wait() == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["frames"] < 90
    assert any("live frames to keep up" in warning for warning in summary["warnings"])


def test_what_a_live_camera_cannot_do_is_said_without_its_password(drive, tmp_path):
    with Camera(side_by_side(drive), 30, LOGIN) as camera:
        [stream] = info(camera.address)["cameras"]
        assert (stream["source"], stream["frames"], round(stream["rate_hz"])) == (
            f"rtsp://{camera.host}",
            None,
            30,
        )
        for arguments, cause in [
            (["run", camera.address, "-o", tmp_path], "anyrig calibrate"),
            (["run", camera.address, "--dense", "-o", tmp_path], "second time"),
            (["info", camera.address.replace("operator", "guest")], "Unauthorized"),
            (["info", camera.address.replace("rtsp", "http")], "rtsp://..."),
            (["info", camera.address, drive.folder], "one kind"),
            (["info", drive.folder, "--calib", drive.calibration, camera.address], "before --calib"),
            (["info", "/dev/video-absent"], "cannot open the camera"),
        ]:
            message = error_of(*arguments)
            assert cause in message
            assert "hunter2" not in message
