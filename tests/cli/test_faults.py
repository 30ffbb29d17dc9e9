"""Degenerate footage, failing disks and kills: each ends in a status or an error, and loses nothing."""

import contextlib
import ctypes
import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time

import numpy as np
import pytest
from command import ANYRIG, anyrig, contents, error_of, summary_of
from PIL import Image
from scipy.spatial.transform import Rotation


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    anyrig("simulate", "--rig", "stereo", "--size", "0.3", "--length", "60", "-o", folder / "drive")
    anyrig("run", folder / "drive", "-o", folder / "run")
    return folder / "drive"


def assert_all_finite(folder):
    for name in "trajectory.tum", "rig.yaml", "calibration.csv":
        words = (
            (folder / name).read_text().lower().replace(",", " ").split() if (folder / name).exists() else []
        )
        assert not [word for word in words if word.strip("[]-.") in ("nan", "inf")], name
    if (folder / "cloud.ply").exists():
        header, _, data = (folder / "cloud.ply").read_bytes().partition(b"end_header\n")
        fields = [("floats", "<f4", header.count(b"property float")), ("rgb", "u1", 3)]
        assert np.isfinite(np.frombuffer(data, fields)["floats"]).all()
    json.loads((folder / "summary.json").read_text(), parse_constant=pytest.fail)


def repeated(folder, image):
    folder.mkdir()
    for number in range(25):
        image.save(folder / f"{number}.png")
    return folder


def first_image(drive, camera):
    return Image.open(min((drive / f"cam{camera}").iterdir()))


def records_of(run):
    copy = shutil.copytree(run, run.with_name("copy"), dirs_exist_ok=False)
    with contextlib.closing(sqlite3.connect(copy / "map.db")) as database:
        has_table = database.execute("SELECT name FROM sqlite_master").fetchall()
        rows = database.execute("SELECT kind, crc32 FROM records ORDER BY id").fetchall() if has_table else []
    shutil.rmtree(copy)
    return rows


def assert_recovers(run, whole):
    """What is stored is the start of a whole run's map, and exports unless it has no submap yet."""
    stored = records_of(run) if (run / "map.db").exists() else []
    assert stored == records_of(whole)[: len(stored)]
    if len(stored) < 2:
        assert "map.db" in error_of("export", run, "-o", run / "export")
        return False
    anyrig("export", run, "-o", run / "export")
    part, full = np.loadtxt(run / "export/trajectory.tum"), np.loadtxt(whole / "trajectory.tum")
    assert part == pytest.approx(full[: len(part)], abs=0.3)
    return True


@pytest.mark.parametrize("cameras", [1, 2])
@pytest.mark.parametrize("calibrated", [True, False])
@pytest.mark.parametrize("grey", [0, 255])
def test_blank_frames_end_in_an_error(drive, tmp_path, grey, calibrated, cameras):
    images = repeated(tmp_path / "blank", Image.new("L", first_image(drive, 0).size, grey))
    flags = ["--calib", drive / "rig.yaml", "--dense"] if calibrated else []
    assert "light and texture" in error_of("run", *[images] * cameras, *flags, "-o", tmp_path / "run")
    error = error_of("export", tmp_path / "run", "-o", tmp_path / "exported")
    assert ("map.db holds no keyframes" if calibrated else "map.db is missing") in error


def test_blank_frames_leave_a_calibration_unobserved(drive, tmp_path):
    images = repeated(tmp_path / "blank", Image.new("L", first_image(drive, 0).size))
    anyrig("calibrate", images, images, "--calib", drive / "rig.yaml", "-o", tmp_path / "out")
    assert (tmp_path / "out/calibration.csv").read_text().count("unobservable") == 25
    assert_all_finite(tmp_path / "out")


@pytest.mark.parametrize(("cameras", "calibrated"), [(1, True), (2, True), (1, False)])
def test_identical_frames_stand_still(drive, tmp_path, cameras, calibrated):
    inputs = [repeated(tmp_path / str(camera), first_image(drive, camera)) for camera in range(cameras)]
    anyrig("run", *inputs, *(["--calib", drive / "rig.yaml"] * calibrated), "--dense", "-o", tmp_path / "run")
    assert_all_finite(tmp_path / "run")
    assert np.loadtxt(tmp_path / "run/trajectory.tum")[:, 1:7] == pytest.approx(np.zeros((25, 6)), abs=1e-3)
    assert summary_of(tmp_path / "run")["scale"] == ("stereo" if cameras == 2 else "unobservable")


def test_uncalibrated_cameras_that_never_move_cannot_be_placed(drive, tmp_path):
    inputs = [repeated(tmp_path / str(camera), first_image(drive, camera)) for camera in (0, 1)]
    assert "--calib" in error_of("run", *inputs, "--baseline", "0.5", "-o", tmp_path / "run")


@pytest.fixture(scope="module")
def pan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pan")
    times_s = np.arange(60) / 10
    turns = Rotation.from_rotvec(np.outer(times_s, [0, 0.35, 0]))
    np.savetxt(folder / "path.tum", np.c_[times_s, np.zeros((60, 3)), turns.as_quat()], fmt="%.9f")
    flags = ["--world", "room", "--rig", "handheld", "--size", "0.5", "--noise", "2"]
    anyrig("simulate", *flags, "--path", folder / "path.tum", "-o", folder / "recording")
    return folder / "recording"


@pytest.mark.parametrize(("cameras", "calibrated"), [(1, True), (2, True), (1, False)])
def test_a_pure_rotation_is_followed(pan, tmp_path, cameras, calibrated):
    inputs = [pan / f"cam{camera}" for camera in range(cameras)]
    anyrig("run", *inputs, *(["--calib", pan / "rig.yaml"] * calibrated), "--dense", "-o", tmp_path)
    assert_all_finite(tmp_path)
    found, truth = np.loadtxt(tmp_path / "trajectory.tum"), np.loadtxt(pan / "truth.tum")
    errors = Rotation.from_quat(found[:, 4:]).inv() * Rotation.from_quat(truth[:, 4:])
    assert np.degrees(errors.magnitude()).max() < (1 if calibrated else 6)
    assert np.abs(found[:, 1:4]).max() < 0.05


def obey_permissions():
    """The superuser writes anywhere, unless it gives that right up."""
    drop_capability, dac_override = 24, 1
    if os.geteuid() == 0 and ctypes.CDLL(None).prctl(drop_capability, dac_override, 0, 0, 0) != 0:
        raise PermissionError


@pytest.mark.parametrize("command", ["run", "calibrate", "merge", "export", "simulate"])
def test_a_read_only_folder_is_named_and_left_alone(drive, tmp_path, command):
    run = drive.with_name("run")
    inputs = {"merge": [run], "export": [run], "simulate": ["--size", "0.1"]}.get(command, [drive])
    earlier = shutil.copytree(run, tmp_path / "earlier")
    (tmp_path / "empty").mkdir()
    for folder in earlier, tmp_path / "empty":
        folder.chmod(0o555)
        before = contents(folder)
        for output in folder, folder / "inner":
            error = error_of(command, *inputs, "-o", output, "--overwrite", preexec_fn=obey_permissions)
            assert str(output) in error
        assert contents(folder) == before


def test_a_map_in_a_read_only_folder_is_read(drive, tmp_path):
    run = shutil.copytree(drive.with_name("run"), tmp_path / "run")
    run.chmod(0o555)
    anyrig("export", run, "-o", tmp_path / "export", preexec_fn=obey_permissions)
    assert contents(tmp_path / "export", ["trajectory.tum"]) == contents(run, ["trajectory.tum"])


def test_a_disk_may_fill_at_any_point(drive, tmp_path):
    whole = drive.with_name("run")
    recovered = []
    for share in 0.001, 0.05, 0.3, 0.6, 0.9:
        size = int(share * (whole / "map.db").stat().st_size)

        def limit_files(size=size):
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        error = error_of("run", drive, "-o", tmp_path / str(share), preexec_fn=limit_files)
        assert "map.db" in error
        assert "disk full" in error
        recovered.append(assert_recovers(tmp_path / str(share), whole))
    assert recovered[-1]


def test_a_kill_may_come_at_any_moment(drive, tmp_path):
    whole = drive.with_name("run")
    moments = random.Random(1)
    recovered = []
    for number in range(12):
        run = tmp_path / str(number)
        run.mkdir()
        with subprocess.Popen([ANYRIG, "run", drive, "-o", run], stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and not (run / "map.db").exists():
                time.sleep(0.001)
            time.sleep(moments.uniform(number, number + 1) / 10 * summary_of(whole)["time_s"]["wall"])
            process.kill()
        recovered.append(assert_recovers(run, whole))
        finished = {
            name: data
            for name, data in contents(whole, ["trajectory.tum", "cloud.ply"]).items()
            if (run / name).exists()
        }
        assert contents(run, finished) == finished
    assert any(recovered)


@pytest.mark.parametrize("name", ["vast.png", "vast.jpg", "vast.tif", "vast.webp"])
def test_a_vast_image_is_refused_within_little_memory(tmp_path, name):
    Image.new("L", (8200, 8200)).save(tmp_path / name, compression="tiff_deflate", lossless=True, method=0)
    process = subprocess.run(
        ["/bin/sh", "-c", 'ulimit -d 60000; exec "$0" info "$1"', ANYRIG, tmp_path],
        capture_output=True,
        text=True,
    )
    assert "8200x8200 are not supported" in process.stderr
