"""Writes a fuzzer's first inputs with other people's writers: samples.py PARSER FOLDER"""

import struct
import sys
import tempfile
from pathlib import Path

import bags
import calibration_formats
import numpy as np

SEPARATOR = b"<|part|>"
PROJECTION = "50 0 32 -5 0 50 24 0 0 0 1 0"
IDENTITY = "1 0 0 0 1 0 0 0 1"
TABLES = [
    {"calib.txt": f"P0: {PROJECTION}\nP1: {PROJECTION}\n"},
    {"calib_cam_to_cam.txt": f"S_rect_00: 64 48\nR_rect_00: {IDENTITY}\nP_rect_00: {PROJECTION}\n"},
    {"cameras.txt": "# Camera list\n1 OPENCV 64 48 50 50 32 24 0.1 0 0 0\n", "rigs.txt": "1 1 CAMERA 1\n"},
    {"cameras.bin": struct.pack("<QIiQQ4d", 1, 1, 1, 64, 48, 50, 50, 32, 24)},
    {"K_cam1.csv": "400,0,800\n0,400,600\n0,0,1\n", "x_lb3_c1.csv": "0,0,0,0,90,0\n"},
]


def calibration_samples():
    for files in [*(writer() for writer in calibration_formats.WRITERS), *TABLES]:
        parts = [part for file in files.items() for part in file]
        yield SEPARATOR.join(part if isinstance(part, bytes) else part.encode() for part in parts)


def bag_samples():
    grey = np.tile(np.arange(32, dtype=np.uint8), (32, 1))
    lens = {"intrinsics": [30, 30, 16, 16], "resolution": [32, 32]}
    stereo = [bags.tf_static("left", "right", (0.1, 0, 0))]
    for side in "left", "right":
        stereo.append(bags.camera_info(f"/{side}/camera_info", lens, frame=side))
        stereo += [bags.image(f"/{side}/image_raw", 10**8 * n, grey, frame=side) for n in (1, 2)]
    others = [[bags.compressed("/image/compressed", 10**8, grey, name)] for name in ("png", "jpeg")] + [
        [
            bags.image("/image", 10**8, grey, "bayer_rggb8"),
            bags.image("/depth", 10**8, grey.astype("<u2"), "16UC1"),
        ],
        [bags.image("/image", 10**8, np.dstack([grey, grey]), "yuv422")],
    ]
    cases = [(stereo, kind) for kind in bags.KINDS] + [(messages, "mcap-unchunked") for messages in others]
    for messages, kind in cases:
        with tempfile.TemporaryDirectory() as folder:
            yield bags.file_of(
                bags.write(Path(folder) / "bag", messages, kind, chunk_bytes=2000)
            ).read_bytes()


if __name__ == "__main__":
    parser, folder = sys.argv[1:]
    samples = {"bags": bag_samples, "calibration": calibration_samples}.get(parser, list)
    for number, sample in enumerate(samples()):
        (Path(folder) / f"written-{number}").write_bytes(sample)
