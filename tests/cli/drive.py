"""What the tests of inputs share: running the command, and a short simulated stereo drive."""

import numpy as np
import yaml
from command import anyrig
from PIL import Image


def run(output, *arguments):
    """Returns the trajectory's text."""
    anyrig("run", *arguments, "-o", output, "--overwrite")
    return (output / "trajectory.tum").read_text()


def numbers_in(trajectory):
    return np.loadtxt(trajectory.splitlines())


def colours_of(output):
    data = (output / "cloud.ply").read_bytes().partition(b"end_header\n")[2]
    return np.frombuffer(data, [("xyz", "<f4", 3), ("rgb", "u1", 3)])["rgb"].astype(int)


class Drive:
    def __init__(self, folder):
        self.folder = folder / "drive"
        size = "0.319"  # gives even sides, as YUV needs
        anyrig("simulate", "--rig", "stereo", "--size", size, "--length", "15", "--depth", "-o", self.folder)
        self.calibration = self.folder / "rig.yaml"
        self.rig = yaml.safe_load(self.calibration.read_text())
        self.baseline = -self.rig["cam1"]["T_cn_cnm1"][0][3]
        self.trajectory = run(folder / "run", self.folder)

    def frames(self, sensor):
        """Pairs of nanoseconds and pixels."""
        paths = sorted((self.folder / sensor).iterdir())
        return [(int(path.stem), np.asarray(Image.open(path))) for path in paths]
