"""anyrig calibrate, on a simulated pair whose second camera is knocked."""

import csv
import json

import pytest
from command import anyrig

RESULTS = ["calibration.csv", "rig.yaml"]


def calibrate(recording, out, *flags, cameras=(0, 1), rig=None, status=0):
    inputs = [recording / f"cam{camera}" for camera in cameras]
    rig = rig or recording / "rig.yaml"
    return anyrig("calibrate", *inputs, "--calib", rig, "-o", out, *flags, status=status)


def rows_of(out):
    return list(csv.DictReader((out / "calibration.csv").read_text().splitlines()))


def turn_deg(row):
    return [float(row[f"r{axis}_deg"]) for axis in "xyz"]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("knocked") / "recording"
    faults = ["--cover", "1,0.15,0.25", "--knock", "1,0.45,0.5,0.3,-0.4"]
    anyrig("simulate", "--rig", "stereo", "--size", "0.5", "--length", "8", *faults, "-o", folder)
    return folder


def test_reports_a_knock_and_writes_a_rig_that_fits(recording, tmp_path):
    result = calibrate(recording, tmp_path / "first")
    rows = rows_of(tmp_path / "first")
    assert len(rows) == len(list((recording / "cam0").iterdir()))
    assert [row["state"] for row in rows[:7]] == ["ok", "ok", "unobservable", "ok", "ok", "moved", "ok"]
    assert turn_deg(rows[-1]) == pytest.approx([0.5, 0.3, -0.4], abs=0.05)
    summary = json.loads((tmp_path / "first/summary.json").read_text())
    assert summary["calibration"][0]["moved_at_s"] == [float(rows[5]["time_s"])]
    assert "moved suddenly" in summary["warnings"][0]
    assert summary["warnings"][0] in result.stderr

    calibrate(recording, tmp_path / "second", rig=tmp_path / "first/rig.yaml")
    assert turn_deg(rows_of(tmp_path / "second")[-1]) == pytest.approx([0, 0, 0], abs=0.05)


def test_overwrites_only_when_told_to_and_repeats_its_bytes(recording, tmp_path):
    calibrate(recording, tmp_path, "--threads", "1")
    earlier = [(tmp_path / name).read_bytes() for name in RESULTS]
    assert "--overwrite" in calibrate(recording, tmp_path, status=1).stderr
    calibrate(recording, tmp_path, "--threads", "3", "--overwrite")
    assert [(tmp_path / name).read_bytes() for name in RESULTS] == earlier


def test_refuses_swapped_cameras_and_a_single_one(recording, tmp_path):
    assert "swapped" in calibrate(recording, tmp_path, cameras=(1, 0), status=1).stderr
    assert "one camera" in calibrate(recording, tmp_path, cameras=(0,), status=1).stderr


def test_a_run_reports_the_knock_too_and_keeps_it_in_its_map(recording, tmp_path):
    run = tmp_path / "run"
    result = anyrig(
        "run", recording / "cam0", recording / "cam1", "--calib", recording / "rig.yaml", "-o", run
    )
    assert "moved suddenly" in result.stderr
    assert turn_deg(rows_of(run)[-1]) == pytest.approx([0.5, 0.3, -0.4], abs=0.1)

    anyrig("export", run, "-o", tmp_path / "export")
    assert (tmp_path / "export/rig.yaml").read_bytes() == (run / "rig.yaml").read_bytes()
    calibrate(recording, tmp_path / "check", rig=run / "rig.yaml")
    assert turn_deg(rows_of(tmp_path / "check")[-1]) == pytest.approx([0, 0, 0], abs=0.1)
