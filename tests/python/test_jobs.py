"""anyrig.run, merge, export and load_map."""

import contextlib
import inspect
import json
import os
import re
import signal
import subprocess
import threading
import time

import numpy as np
import pytest
from drives import ANYRIG, ROOT, poses_in

import anyrig


def test_run_writes_the_commands_bytes_and_returns_them_as_arrays(drive, tmp_path):
    heard = []
    made = anyrig.run(drive.inputs, tmp_path, calib=drive.calib, progress=lambda *news: heard.append(news))
    for name in ["trajectory.tum", "cloud.ply", "rig.yaml", "calibration.csv"]:
        assert (tmp_path / name).read_bytes() == (drive.run / name).read_bytes()
    assert heard[-1] == ("tracking", len(drive.times_ns), len(drive.times_ns))

    for result in [made, anyrig.load_map(drive.run)]:
        assert result.trajectory.times_ns.tolist() == drive.times_ns
        assert result.trajectory.world_from_cam0 == pytest.approx(
            poses_in(tmp_path / "trajectory.tum"), abs=1e-5
        )
        assert result.trajectory.positions == pytest.approx(drive.truth()[:, :3, 3], abs=0.3)
        stored = (tmp_path / "cloud.ply").read_bytes().split(b"end_header\n", 1)[1]
        cloud = np.frombuffer(stored, dtype=[("point", "<f4", 3), ("colour", "u1", 3)])
        assert len(cloud) > 100
        assert np.array_equal(result.points, cloud["point"]) and np.array_equal(
            result.colours, cloud["colour"]
        )
        assert result.is_metric and result.normals is None and len(result.cameras) == 2


def test_a_video_loads_its_module_from_beside_the_extension(drive, tmp_path):
    video = drive.write_video(tmp_path / "clip.y4m")
    made = anyrig.run(video, tmp_path / "run", calib=drive.calib, odometry_only=True, threads=1)
    assert len(made.trajectory) == len(drive.times_ns) and not made.is_metric


@pytest.mark.parametrize("function", [anyrig.run, anyrig.merge, anyrig.export])
def test_each_flag_of_the_command_is_a_keyword(function):
    usage = subprocess.check_output([ANYRIG, function.__name__, "--help"], text=True)
    flags = {flag.replace("-", "_") for flag in re.findall(r"^ +(?:-\w, *)?--([a-z-]+)", usage, re.MULTILINE)}
    keywords = set(inspect.signature(function).parameters) - {"inputs", "runs", "run", "progress"}
    assert keywords == flags - {"help"}, "see python/anyrig/_jobs.py and python/bindings/jobs.cpp"


def test_errors_are_exceptions(drive, tmp_path):
    with pytest.raises(anyrig.Error, match="nowhere"):
        anyrig.run(tmp_path / os.fsdecode(b"nowhere\xff"), tmp_path / "run")
    with pytest.raises(anyrig.Error, match="overwrite"):
        anyrig.run(drive.inputs, drive.run, calib=drive.calib)
    with pytest.raises(anyrig.Error, match=r"map\.db"):
        anyrig.load_map(tmp_path)
    with pytest.raises(TypeError, match="fps cannot be 'fast'"):
        anyrig.run(drive.inputs, tmp_path / "run", fps="fast")
    for flag, value in [("threads", 0), ("baseline", -1), ("odometry", "spare"), ("fleet_wait", -1)]:
        with pytest.raises(anyrig.Error, match=flag.replace("_", "-")):
            anyrig.run(drive.inputs, tmp_path / "run", **{flag: value})
    with pytest.raises(anyrig.Error, match="input"):
        anyrig.run([], tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_an_exception_in_the_callback_finishes_the_frames_so_far(drive, tmp_path):
    def give_up(task, done, total):
        if done == 10:
            raise LookupError
        time.sleep(0.1)  # so that it hears of every frame

    with pytest.raises(LookupError):
        anyrig.run(drive.inputs, tmp_path, calib=drive.calib, progress=give_up)
    assert len(poses_in(tmp_path / "trajectory.tum")) == 10


def test_ctrl_c_stops_a_run_that_has_no_callback(drive, tmp_path):
    """The drive, there and back many times, takes far longer than the signal does."""
    images = sorted(drive.inputs[0].iterdir())
    images = (images + images[-2:0:-1]) * 200
    (tmp_path / "images").mkdir()
    for number, image in enumerate(images):
        (tmp_path / f"images/{number}.png").symlink_to(image)

    def press():
        while not (tmp_path / "run/map.db").exists():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press, daemon=True).start()  # it runs only if the GIL is released
    with pytest.raises(KeyboardInterrupt):
        anyrig.run(tmp_path / "images", tmp_path / "run", calib=drive.calib, fps=10)
    signal.signal(signal.SIGINT, before)
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    assert summary["frames"] < len(images) and "interrupted" in " ".join(summary["warnings"])


def test_merge_and_export(drive, tmp_path):
    anyrig.run(drive.inputs[0], tmp_path / "mono", calib=drive.calib)
    anyrig.merge([drive.run, tmp_path / "mono"], tmp_path / "site")
    site = anyrig.load_map(tmp_path / "site")
    assert set(site.robots) == {"run", "mono"} and site.is_metric
    assert site.robots["mono"].positions == pytest.approx(site.robots["run"].positions, abs=0.5)

    anyrig.export(drive.run, tmp_path / "export", format="kitti", camera=0)
    [kitti] = (tmp_path / "export").rglob("*.kitti")
    assert np.loadtxt(kitti).reshape(-1, 3, 4) == pytest.approx(
        poses_in(drive.run / "trajectory.tum")[:, :3], abs=1e-4
    )


def test_the_readmes_lines_run(drive, tmp_path):
    [lines] = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    for name, target in [("left", drive.inputs[0]), ("right", drive.inputs[1]), ("rig.yaml", drive.calib)]:
        (tmp_path / name).symlink_to(target)
    names = {"frames": drive.frames()}
    with contextlib.chdir(tmp_path):
        exec(lines, names)
    assert len(lines.splitlines()) <= 10
    assert np.array_equal(names["refined"].trajectory.positions, names["result"].trajectory.positions)
