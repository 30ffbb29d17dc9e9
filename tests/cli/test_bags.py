"""A drive gives its folder's trajectory from every kind of bag, in every encoding, and however it ends."""

import struct
import subprocess
import sys

import bags
import numpy as np
import pytest
from command import ANYRIG, anyrig, error_of, info
from drive import Drive, colours_of, numbers_in, run

LEFT, RIGHT = "/stereo/left/image_raw", "/stereo/right/image_raw"


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    return Drive(tmp_path_factory.mktemp("bags"))


def stereo(drive, message=bags.image):
    sides = [(LEFT, "cam0"), (RIGHT, "cam1")]
    return [message(topic, *frame) for topic, sensor in sides for frame in drive.frames(sensor)]


@pytest.mark.parametrize("kind", bags.KINDS)
def test_every_kind_gives_the_folders_trajectory(drive, tmp_path, kind):
    bag = bags.write(tmp_path / "bag", stereo(drive), kind).rename(tmp_path / "día 1?#%20")
    assert run(tmp_path / "run", bag, "--calib", drive.calibration) == drive.trajectory
    assert info(bag)["warnings"] == []


@pytest.mark.parametrize(("kind", "suffix"), [("ros1", "bag"), ("sqlite", "db3"), ("mcap", "MCAP")])
def test_split_files_play_in_natural_order(drive, tmp_path, kind, suffix):
    messages = sorted(stereo(drive), key=lambda message: message[1])
    (tmp_path / "split").mkdir()
    for number, part in [(9, messages[:7]), (10, messages[7:])]:
        file = bags.file_of(bags.write(tmp_path / str(number), part, kind))
        file.rename(tmp_path / f"split/drive_{number}.{suffix}")
    for inputs in [tmp_path / "split"], sorted((tmp_path / "split").iterdir()):
        assert run(tmp_path / "run", *inputs, "--calib", drive.calibration) == drive.trajectory


EXACT = {
    "padded": lambda *head, pixels: bags.image(*head, pixels, padding=3),
    "12 bits": lambda *head, pixels: bags.image(
        *head, np.rint(pixels * (4095 / 255)).astype("<u2"), "mono16"
    ),
    "big-endian": lambda *head, pixels: bags.image(
        *head, np.rint(pixels * (1023 / 255)).astype(">u2"), "16UC1"
    ),
    "bgra": lambda *head, pixels: bags.image(*head, np.dstack([pixels] * 4), "bgra8"),
    "png": lambda *head, pixels: bags.compressed(*head, pixels),
}


@pytest.mark.parametrize("encoding", EXACT)
def test_lossless_encodings_change_nothing(drive, tmp_path, encoding):
    messages = stereo(drive, lambda topic, time_ns, pixels: EXACT[encoding](topic, time_ns, pixels=pixels))
    bag = bags.write(tmp_path / "bag", messages, "mcap")
    assert run(tmp_path / "run", bag, "--calib", drive.calibration) == drive.trajectory


def in_colour(topic, time_ns, pixels, encoding):
    """Red is brighter than green, and green than blue."""
    rgb = (pixels[..., None] * [1, 0.8, 0.5]).astype(np.uint8)
    if "bayer" in encoding:
        mosaic = pixels.copy()
        for index, letter in enumerate(encoding[6:10]):
            cells = np.s_[index // 2 :: 2, index % 2 :: 2]
            mosaic[cells] = rgb[..., "rgb".index(letter)][cells]
        return (bags.compressed if ";" in encoding else bags.image)(topic, time_ns, mosaic, encoding)
    if encoding.startswith("yuv"):
        chroma = np.resize(np.uint8([108, 148]), pixels.shape)
        pairs = np.dstack([pixels, chroma] if encoding.endswith("yuy2") else [chroma, pixels])
        return bags.image(topic, time_ns, pairs, encoding)
    if encoding == "nv21":
        chroma = np.resize(np.uint8([148, 108]), (len(pixels) // 2, pixels.shape[1]))
        return bags.image(topic, time_ns, np.vstack([pixels, chroma]), encoding, height=len(pixels))
    if "jpeg" in encoding:
        return bags.compressed(topic, time_ns, rgb, encoding)
    return bags.image(topic, time_ns, rgb if encoding == "rgb8" else rgb[..., ::-1], encoding)


@pytest.mark.parametrize(
    "encoding",
    [
        *["rgb8", "bgr8", "yuv422", "yuv422_yuy2", "nv21", "rgb8; jpeg compressed bgr8"],
        *["bayer_rggb8", "bayer_bggr8", "bayer_gbrg8", "bayer_grbg8", "bayer_grbg8; png compressed"],
    ],
)
def test_colour_encodings_keep_their_colours(drive, tmp_path, encoding):
    messages = stereo(drive, lambda *frame: in_colour(*frame, encoding))
    found = run(tmp_path / "run", bags.write(tmp_path / "bag", messages), "--calib", drive.calibration)
    assert numbers_in(found) == pytest.approx(numbers_in(drive.trajectory), abs=0.3)
    red, green, blue = colours_of(tmp_path / "run").mean(axis=0)
    assert red > green + 10 > blue + 20


def inverse_depth(time_ns, metres):
    stored = np.where(metres > 1, 60_000 / np.maximum(metres, 1) + 100, 0).astype(np.uint16)
    prefix = struct.pack("<iff", 0, 60_000, 100)
    return bags.compressed("/depth/compressedDepth", time_ns, stored, "32FC1; compressedDepth png", prefix)


DEPTH = {
    "millimetres": lambda t, m: bags.image("/depth", t, np.where(m < 65, m * 1000, 0).astype("<u2"), "16UC1"),
    "metres": lambda t, m: bags.image("/range", t, np.where(m > 0, m, np.nan).astype("<f4"), "32FC1"),
    "compressed": inverse_depth,
}


@pytest.mark.parametrize("encoding", DEPTH)
def test_depth_gives_one_camera_its_metres(drive, tmp_path, encoding):
    messages = [bags.image(LEFT, *frame) for frame in drive.frames("cam0")]
    messages += [DEPTH[encoding](time_ns, stored / 256) for time_ns, stored in drive.frames("depth")]
    found = run(tmp_path / "run", bags.write(tmp_path / "bag", messages), "--calib", drive.calibration)
    assert numbers_in(found) == pytest.approx(numbers_in(drive.trajectory), abs=0.3)


def test_a_second_pass_reads_the_topics_that_the_calibration_chose(drive, tmp_path):
    blanks = [bags.image("/a/image", time_ns, pixels * 0) for time_ns, pixels in drive.frames("cam0")]
    bag = bags.write(tmp_path / "bag", stereo(drive) + blanks)
    text = drive.calibration.read_text().replace("cam0:", f"cam0:\n  rostopic: {LEFT}")
    (tmp_path / "rig.yaml").write_text(text.replace("cam1:", f"cam1:\n  rostopic: {RIGHT}"))
    run(tmp_path / "folder", drive.folder, "--dense")
    run(tmp_path / "run", bag, "--calib", tmp_path / "rig.yaml", "--dense")
    assert (tmp_path / "run/cloud.ply").read_bytes() == (tmp_path / "folder/cloud.ply").read_bytes()
    anyrig("export", tmp_path / "run", "-o", tmp_path / "export", "--format", "colmap")


@pytest.mark.parametrize(
    "kind", ["ros1", "ros1-lz4", "ros1-bz2", "sqlite", "mcap", "mcap-lz4", "mcap-unchunked"]
)
def test_a_bag_cut_short_is_read_to_its_last_whole_message(drive, tmp_path, kind):
    file = bags.file_of(bags.write(tmp_path / "bag", stereo(drive), kind))
    whole, count = file.read_bytes(), len(drive.frames("cam0"))
    file.write_bytes(whole[: len(whole) * 7 // 10])
    found = info(file)
    assert "cut short" in found["warnings"][0]
    lost_with_a_block = 0 if kind in ["ros1", "sqlite", "mcap", "mcap-unchunked"] else 3
    assert 0.7 * count - 1.5 - lost_with_a_block <= found["cameras"][0]["frames"] <= 0.7 * count + 1
    poses = numbers_in(run(tmp_path / "run", file, "--calib", drive.calibration))
    assert len(poses) == found["cameras"][0]["frames"]
    assert poses == pytest.approx(numbers_in(drive.trajectory)[: len(poses)], abs=0.2)


def test_a_chunk_that_the_recorder_left_open_is_read(drive, tmp_path):
    bag = bags.write(tmp_path / "drive.bag.active", stereo(drive), chunk_bytes=10**9)
    data = bytearray(bag.read_bytes())
    size_at = data.index(b"size=") + len(b"size=")
    size = data[size_at : size_at + 4]
    start = data.index(size, size_at + 4) + 4
    data[size_at : size_at + 4] = data[start - 4 : start] = bytes(4)
    bag.write_bytes(data[: start + int.from_bytes(size, "little")])
    assert run(tmp_path / "run", bag, "--calib", drive.calibration) == drive.trajectory


@pytest.mark.parametrize("kind", ["ros1-bz2", "mcap-lz4"])
def test_a_damaged_chunk_costs_only_its_frames(drive, tmp_path, kind):
    bag = bags.write(tmp_path / "bag", stereo(drive), kind, chunk_bytes=50_000)
    data = bytearray(bag.read_bytes())
    data[len(data) // 2] ^= 0xFF
    bag.write_bytes(data)
    result = anyrig("run", bag, "--calib", drive.calibration, "-o", tmp_path / "run")
    assert "skipped 2 frames: unreadable" in result.stderr


def test_sizes_past_the_limits_are_refused(tmp_path):
    pixels = np.zeros((48, 64), np.uint8)
    assert "8192" in error_of(
        "info", bags.write(tmp_path / "tall", [bags.image(LEFT, 1, pixels, height=2**31)])
    )
    assert "do not make" in error_of(
        "info", bags.write(tmp_path / "short", [bags.image(LEFT, 1, pixels, height=99)])
    )
    nine = [bags.image(f"/cam{n}/image", 1, pixels) for n in range(9)]
    assert "at most 8" in error_of("info", bags.write(tmp_path / "nine", nine))

    bag = bags.write(tmp_path / "bomb", [bags.image(LEFT, 1, pixels)], "ros1-lz4")
    head, _, tail = bag.read_bytes().partition(b"size=")
    bag.write_bytes(head + b"size=\xff\xff\xff\xff" + tail[4:])
    assert "limit is 512 MiB" in error_of("info", bag)


def peak_kib(*command):
    """A child starts with its parent's peak, so a small process stands between."""
    script = "import os, sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], {}), 0)[2].ru_maxrss)"
    result = subprocess.run([sys.executable, "-c", script, *command], capture_output=True, text=True)
    assert "no frame of" in result.stderr  # it read to the end, and all was blank
    return int(result.stdout)


@pytest.mark.parametrize("kind", ["ros1-lz4", "sqlite-zstd-message"])
def test_memory_does_not_grow_with_a_bag_nor_with_a_gap_in_one_topic(drive, tmp_path, kind):
    blank = drive.frames("cam0")[0][1] * 0
    peaks = []
    for count in 100, 1000:
        messages = [bags.image(LEFT, n * 10**8, blank) for n in range(count)]
        messages += [bags.image(RIGHT, n * 10**8, blank) for n in (0, 1, count - 1)]
        bag = bags.write(tmp_path / str(count), messages, kind)
        peaks.append(
            peak_kib(ANYRIG, "run", bag, "--calib", drive.calibration, "-o", tmp_path / f"run{count}")
        )
    assert peaks[1] - peaks[0] < 0.2 * 900 * blank.size / 1024
