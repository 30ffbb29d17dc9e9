"""The installed CMake package and the wheel, each used from outside the checkout."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from drives import ROOT

pytestmark = pytest.mark.packages
TOOLS = Path(sys.executable).parent


def call(*words, **options):
    result = subprocess.run(words, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def assert_runs_like_the_build(program, drive, folder):
    call(program, "run", *drive.inputs, "--calib", drive.calib, "-o", "run", cwd=folder, env={})
    assert (folder / "run/trajectory.tum").read_bytes() == (drive.run / "trajectory.tum").read_bytes()
    video = drive.write_video(folder / "clip.y4m")
    [camera] = json.loads(call(program, "info", video, "--json", cwd=folder, env={}))["cameras"]
    assert camera["frames"] == len(drive.times_ns)


def test_cmake_installs_the_command_and_a_package(drive, tmp_path):
    call(TOOLS / "cmake", "--install", ROOT / "build", "--prefix", tmp_path / "staged")
    prefix = (tmp_path / "staged").rename(tmp_path / "moved")
    assert_runs_like_the_build(prefix / "bin/anyrig", drive, tmp_path)

    build = tmp_path / "build"
    call(TOOLS / "cmake", "-S", ROOT / "tests/python/consumer", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    call(TOOLS / "cmake", "--build", build)
    posed = call(build / "consumer", drive.calib, tmp_path / "map.db", tmp_path / "clip.y4m", env={})
    assert int(posed) == len(drive.times_ns)


def test_the_wheel_stands_alone(drive, tmp_path):
    call(sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "--no-deps", "-w", tmp_path, ROOT)
    [wheel] = tmp_path.glob("anyrig-*.whl")
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel)
    [site] = tmp_path.glob("venv/lib/python*/site-packages")
    for folder in Path(np.__file__).parents[1].glob("numpy*"):  # in place of a download
        (site / folder.name).symlink_to(folder)

    assert_runs_like_the_build(tmp_path / "venv/bin/anyrig", drive, tmp_path)
    # NumPy has loaded another libstdc++ by then.
    job = (
        "import numpy, sys, anyrig; print(len(anyrig.run('clip.y4m', 'mono', calib=sys.argv[1]).trajectory))"
    )
    assert int(call(python, "-c", job, drive.calib, cwd=tmp_path, env={})) == len(drive.times_ns)

    package = site / "anyrig"
    for binary in [package / "anyrig", *package.glob("*.so")]:
        for path in re.findall(r"=> (.+)", call("ldd", binary, env={"PATH": os.defpath})):
            assert path.startswith((str(package), "/lib", "/usr/lib")), f"{binary.name} needs {path}"
    assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
    assert re.search(
        r"^ffmpeg \S+: LGPL", (package / "libraries/licences/README.txt").read_text(), re.MULTILINE
    )
    assert any((package / "libraries/licences/ffmpeg/licenses").iterdir())
