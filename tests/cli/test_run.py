"""anyrig run, and export and info on the maps that it leaves, for a short simulated stereo drive."""

import contextlib
import json
import lzma
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from command import ANYRIG, anyrig, contents, error_of, summary_of

EXPORTED = ["trajectory.tum", "cloud.ply", "rig.yaml"]


def map_of(path):
    return json.loads(anyrig("info", path, "--json").stdout)["map"]


def positions(path):
    rows = (line.split() for line in path.read_text().splitlines() if not line.startswith("#"))
    return {row[0]: [float(value) for value in row[1:4]] for row in rows}


def assert_starts_like(run, finished):
    whole, part = positions(finished / "trajectory.tum"), positions(run / "trajectory.tum")
    assert 0 < len(part) < len(whole)
    for time_s, position in part.items():
        assert position == pytest.approx(whole[time_s], abs=0.2)


def has_submap(run):
    """A stopped writer may hold a lock, so this reads a copy."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ["map.db", "map.db-wal"]:
            shutil.copy(run / name, folder)
        with contextlib.closing(sqlite3.connect(Path(folder) / "map.db")) as database:
            return database.execute("SELECT id FROM records WHERE kind = 1").fetchone() is not None


def signal_midway(recording, run, number):
    """Lets the run advance in short slices until it has stored a submap, however fast the machine is."""
    process = subprocess.Popen([ANYRIG, "run", recording, "-o", run], stderr=subprocess.DEVNULL)
    while True:
        time.sleep(0.005)
        process.send_signal(signal.SIGSTOP)
        assert process.poll() is None
        if (run / "map.db-wal").exists() and has_submap(run):
            break
        process.send_signal(signal.SIGCONT)
    process.send_signal(number)
    process.send_signal(signal.SIGCONT)
    return process.wait()


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drive") / "recording"
    anyrig("simulate", "--rig", "stereo", "--size", "0.4", "--length", "70", "-o", folder)
    return folder


@pytest.fixture(scope="module")
def finished(recording, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    anyrig("run", recording, "-o", folder, "--threads", "2")
    return folder


def test_writes_the_documented_files(recording, finished):
    assert set(contents(finished)) >= {*EXPORTED, "map.db", "summary.json"}
    assert not list(finished.glob("map.db-*"))
    summary = summary_of(finished)
    assert summary["frames"] == summary["posed"] == len(list((recording / "cam0").iterdir()))
    assert (summary["scale"], summary["loops"], summary["warnings"]) == ("stereo", 0, [])
    latency = summary["frame_latency_ms"]
    assert 0 < latency["median"] <= latency["p99"] <= latency["max"] < 1000 * summary["time_s"]["wall"]
    assert len(positions(finished / "trajectory.tum")) == summary["posed"]
    assert (finished / "cloud.ply").read_bytes().startswith(b"ply\nformat binary_little_endian")
    assert "Camera 1" in anyrig("info", finished / "rig.yaml").stdout


@pytest.mark.parametrize("threads", ["1", "5"])
def test_gives_the_same_bytes_on_any_number_of_threads(recording, finished, tmp_path, threads):
    anyrig("run", recording, "-o", tmp_path, "--threads", threads)
    assert contents(tmp_path, [*EXPORTED, "map.db"]) == contents(finished, [*EXPORTED, "map.db"])


def test_dense_repeats_on_any_number_of_threads_and_in_export(recording, finished, tmp_path):
    for threads in "1", "3":
        anyrig("run", recording, "-o", tmp_path / threads, "--dense", "--threads", threads)
    dense = tmp_path / "1"
    assert contents(dense, [*EXPORTED, "map.db"]) == contents(tmp_path / "3", [*EXPORTED, "map.db"])
    assert contents(dense, ["trajectory.tum"]) == contents(finished, ["trajectory.tum"])
    assert b"property float nx" in (dense / "cloud.ply").read_bytes()
    assert map_of(dense) == map_of(finished)
    anyrig("export", dense, "-o", tmp_path / "copy")
    assert contents(tmp_path / "copy", EXPORTED) == contents(dense, EXPORTED)


def test_overwrites_only_when_told_to(recording, finished, tmp_path):
    run = shutil.copytree(finished, tmp_path / "run")
    assert "--overwrite" in error_of("run", recording, "-o", run)
    assert "--overwrite" in error_of("export", finished, "-o", run)
    assert "--overwrite" in error_of("export", run, "-o", run)
    assert contents(run) == contents(finished)
    anyrig("run", recording, "-o", run, "--overwrite", "--odometry-only")
    assert summary_of(run)["settings"]["odometry_only"]


def test_export_repeats_a_finished_run(finished, tmp_path):
    anyrig("export", finished, "-o", tmp_path)
    assert contents(tmp_path, EXPORTED) == contents(finished, EXPORTED)


def test_info_describes_a_map(finished):
    keyframes = summary_of(finished)["keyframes"]
    expected = {"format_version": 2, "runs": 1, "keyframes": keyframes, "loops": 0, "finished": True}
    assert map_of(finished) == map_of(finished / "map.db") == expected
    text = anyrig("info", finished).stdout
    assert f"keyframes {keyframes}" in text
    assert "Camera 1" in text


def test_export_recovers_a_killed_run(recording, finished, tmp_path):
    assert signal_midway(recording, tmp_path, signal.SIGKILL) == -signal.SIGKILL
    before = contents(tmp_path, ["map.db", "map.db-wal"])
    assert not map_of(tmp_path)["finished"]
    anyrig("export", tmp_path, "-o", tmp_path)
    assert_starts_like(tmp_path, finished)
    assert contents(tmp_path, ["map.db", "map.db-wal"]) == before


def test_ctrl_c_writes_what_there_is(recording, finished, tmp_path):
    assert signal_midway(recording, tmp_path, signal.SIGINT) == 128 + signal.SIGINT
    assert_starts_like(tmp_path, finished)
    assert "interrupted" in summary_of(tmp_path)["warnings"][0]


def test_starts_in_an_earlier_map_and_leaves_it_alone(recording, finished, tmp_path):
    before = contents(finished)
    anyrig("run", recording, "-o", tmp_path, "--map", finished)
    assert summary_of(tmp_path)["in_earlier_map"]
    assert map_of(tmp_path)["runs"] == 2
    assert "choose another" in error_of("run", recording, "-o", finished, "--map", finished, "--overwrite")
    assert contents(finished) == before


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"nonsense" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:-70_000] + bytes(60_000) + data[-10_000:],
    ],
    ids=["nonsense", "cut", "zeroed"],
)
def test_names_a_bad_map(recording, finished, tmp_path, spoil):
    bad = tmp_path / "bad.db"
    bad.write_bytes(spoil((finished / "map.db").read_bytes()))
    assert str(bad) in error_of("info", bad)
    assert str(bad) in error_of("export", bad, "-o", tmp_path / "exported")
    assert str(bad) in error_of("run", recording, "-o", tmp_path / "run", "--map", bad)


@pytest.mark.parametrize("version", [1, 2])
def test_a_map_of_each_released_format_opens_whole(version, tmp_path):
    """The maps are of `simulate --world room --size 0.25 --length 0.5 --fps 10`, run with --dense.

    Version 2's was then merged.
    """
    stored = Path(__file__).parent / "maps" / f"version-{version}"
    (tmp_path / "map.db").write_bytes(lzma.decompress(stored.with_suffix(".db.xz").read_bytes()))
    assert map_of(tmp_path / "map.db")["keyframes"] == 6
    anyrig("export", tmp_path / "map.db", "-o", tmp_path / "export")
    found, expected = positions(tmp_path / "export/trajectory.tum"), positions(stored.with_suffix(".tum"))
    assert found.keys() == expected.keys()
    for time_s, position in expected.items():
        assert found[time_s] == pytest.approx(position, abs=1e-3)
    assert b"property float nx" in (tmp_path / "export/cloud.ply").read_bytes()
