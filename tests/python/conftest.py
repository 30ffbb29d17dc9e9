import subprocess

import pytest
from drives import ANYRIG, Drive


@pytest.fixture(scope="session")
def drive(tmp_path_factory):
    root = tmp_path_factory.mktemp("drive")
    drive = Drive(root / "recording", root / "run")
    simulate = [ANYRIG, "simulate", "--rig", "stereo", "--length", "30", "--size", "0.5", "--depth"]
    subprocess.run([*simulate, "-o", drive.folder], check=True)
    subprocess.run([ANYRIG, "run", *drive.inputs, "--calib", drive.calib, "-o", drive.run], check=True)
    return drive
