"""anyrig run --view, judged by Rerun's own reader."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

BIN = Path(__file__).parents[2] / "build/bin"
needs_module = pytest.mark.skipif(
    not (BIN / "libanyrig_rerun.so").exists(), reason="the Rerun module is not built; `make view` builds it"
)


def anyrig(*arguments, status=0, program=BIN / "anyrig", **options):
    result = subprocess.run([program, *arguments], capture_output=True, text=True, **options)
    assert result.returncode == status, result.stderr
    return result.stderr


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drive")
    anyrig("simulate", "--rig", "stereo", "--size", "0.4", "--length", "25", "--format", "pgm", "-o", folder)
    return folder


def test_other_runs_never_look_for_rerun(drive, tmp_path):
    loaded = anyrig("run", drive, "-o", tmp_path, env={**os.environ, "LD_DEBUG": "files"})
    assert "libtbb" in loaded
    assert "anyrig_rerun" not in loaded
    assert "librerun" not in loaded


def test_says_how_to_get_the_module(drive, tmp_path):
    alone = shutil.copy(BIN / "anyrig", tmp_path)
    arguments = ["run", drive, "-o", tmp_path / "run", "--view", tmp_path / "view.rrd"]
    assert "`make view`" in anyrig(*arguments, status=1, program=alone)
    assert not (tmp_path / "run").exists()


@needs_module
def test_names_a_target_that_cannot_work(drive, tmp_path):
    def error_of(target):
        return anyrig("run", drive, "-o", tmp_path, "--view", target, status=1)

    assert "ending in .rrd" in error_of("view.txt")
    assert "missing/view.rrd" in error_of(drive / "rig.yaml/missing/view.rrd")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "no viewer is listening" in error_of(str(deaf.getsockname()[1]))
