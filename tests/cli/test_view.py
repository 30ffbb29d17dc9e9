"""anyrig run --view, judged by Rerun's own reader."""

import collections
import json
import os
import re
import shutil
import socket
import subprocess
import sysconfig
import time
from pathlib import Path

import pytest
from command import BIN, anyrig

needs_module = pytest.mark.skipif(
    not (BIN / "libanyrig_rerun.so").exists(), reason="the Rerun module is not built; `make view` builds it"
)


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drive")
    anyrig("simulate", "--rig", "stereo", "--size", "0.4", "--length", "25", "--format", "pgm", "-o", folder)
    return folder


@pytest.fixture
def rerun(tmp_path, monkeypatch):
    """The makers' program, with settings of its own in which it reports to nobody."""
    for name in ["XDG_CONFIG_HOME", "XDG_DATA_HOME"]:
        monkeypatch.setenv(name, str(tmp_path / "settings"))
    program = Path(sysconfig.get_path("platlib")) / "rerun_sdk/rerun_cli/rerun"
    subprocess.run([program, "analytics", "disable"], capture_output=True, check=True)
    return program


def rows_by_entity(rerun, recording):
    listing = subprocess.run([rerun, "rrd", "print", recording], capture_output=True, text=True).stdout
    rows = collections.Counter()
    for count, entity in re.findall(r"with (\d+) rows .*? - /(\S+) - ", listing):
        rows[entity] += int(count)
    return rows


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@needs_module
def test_writes_a_file_and_changes_no_result(drive, rerun, tmp_path):
    anyrig("run", drive, "-o", tmp_path / "plain")
    anyrig("run", drive, "-o", tmp_path, "--view", tmp_path / "view.rrd")
    for name in ["trajectory.tum", "cloud.ply"]:
        assert (tmp_path / name).read_bytes() == (tmp_path / "plain" / name).read_bytes()

    subprocess.run([rerun, "rrd", "verify", tmp_path / "view.rrd"], check=True)
    rows = rows_by_entity(rerun, tmp_path / "view.rrd")
    frames = json.loads((tmp_path / "summary.json").read_text())["frames"]
    assert rows["world/rig/cam0/image"] == rows["world/rig/cam0/image/tracks"] == frames
    assert rows["world/rig"] == frames + 1  # the last pose again, refined
    assert rows["world/rig/cam1/image"] >= rows["world/live/points/0"] > 1
    assert rows["world/cloud"] == rows["world/trajectory"] == 1


@needs_module
def test_streams_to_a_listener(drive, rerun, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = free.getsockname()

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    received = tmp_path / "received.rrd"
    with subprocess.Popen(
        [rerun, "--bind", address[0], "--port", str(address[1]), "--save", received]
    ) as server:
        try:
            wait_until(is_listening)
            anyrig("run", drive, "-o", tmp_path, "--view", str(address[1]))
            wait_until(lambda: rows_by_entity(rerun, received)["world/cloud"] == 1)
        finally:
            server.kill()


def test_other_runs_never_look_for_rerun(drive, tmp_path):
    loaded = anyrig("run", drive, "-o", tmp_path, env={**os.environ, "LD_DEBUG": "files"}).stderr
    assert "libtbb" in loaded
    assert "anyrig_rerun" not in loaded
    assert "librerun" not in loaded


def test_says_how_to_get_the_module(drive, tmp_path):
    alone = shutil.copy(BIN / "anyrig", tmp_path)
    arguments = ["run", drive, "-o", tmp_path / "run", "--view", tmp_path / "view.rrd"]
    assert "`make view`" in anyrig(*arguments, status=1, program=alone).stderr
    assert not (tmp_path / "run").exists()


@needs_module
def test_names_a_target_that_cannot_work(drive, tmp_path):
    def error_of(target):
        return anyrig("run", drive, "-o", tmp_path, "--view", target, status=1).stderr

    assert "ending in .rrd" in error_of("view.txt")
    assert "rig.yaml" in error_of(drive / "rig.yaml/view.rrd")
    (tmp_path / "old.rrd").touch()
    assert "--overwrite" in error_of(tmp_path / "old.rrd")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "no viewer is listening" in error_of(str(deaf.getsockname()[1]))
