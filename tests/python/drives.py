"""A simulated stereo drive with depth, and what the command makes of it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

ROOT = Path(__file__).parents[2]
ANYRIG = ROOT / "build/bin/anyrig"


@dataclass
class Drive:
    folder: Path
    run: Path

    @property
    def inputs(self):
        return [self.folder / "cam0", self.folder / "cam1"]

    @property
    def calib(self):
        return self.folder / "rig.yaml"

    def images(self, name):
        return [np.array(Image.open(path)) for path in sorted((self.folder / name).iterdir())]

    @property
    def times_ns(self):
        return [int(path.stem) for path in sorted(self.inputs[0].iterdir())]

    def frames(self):
        return list(zip(self.times_ns, self.images("cam0"), self.images("cam1"), strict=True))

    def write_video(self, path):
        """Of camera 0."""
        images = [np.array(Image.fromarray(image).convert("L")) for image in self.images("cam0")]
        height, width = images[0].shape
        header = f"YUV4MPEG2 W{width} H{height} F10:1 Cmono\n".encode()
        path.write_bytes(header + b"".join(b"FRAME\n" + image.tobytes() for image in images))
        return path

    def truth(self):
        poses = poses_in(self.folder / "truth.tum")
        return np.linalg.inv(poses[0]) @ poses


def poses_in(path):
    rows = np.loadtxt(path)
    poses = np.tile(np.eye(4), (len(rows), 1, 1))
    poses[:, :3, 3] = rows[:, 1:4]
    poses[:, :3, :3] = Rotation.from_quat(rows[:, 4:]).as_matrix()
    return poses
