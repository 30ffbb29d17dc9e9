"""Which of a bag's topics are read, and what the bag says about their cameras."""

import bags
import numpy as np
import pytest
import yaml
from command import error_of, info
from scipy.spatial.transform import Rotation

LENS = {"camera_model": "pinhole", "intrinsics": [50, 51, 32, 24], "resolution": [64, 48]}
RAW = LENS | {"intrinsics": [60, 61, 31, 23], "distortion_coeffs": [-0.1, 0.01, 0, 0, 0]}
BLANK = np.zeros((48, 64), np.uint8)
MS = 10**6


def images(*topics, **options):
    return [bags.image(topic, n * 100 * MS, BLANK, **options) for topic in topics for n in range(1, 5)]


def topics_in(*arguments):
    return [camera["source"].rpartition(":")[2] for camera in info(*arguments)["cameras"]]


def camchain(path, *topics):
    chained = {"T_cn_cnm1": [[1, 0, 0, -0.1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]}
    cameras = [LENS | chained | ({"rostopic": topic} if topic else {}) for topic in topics]
    path.write_text(yaml.safe_dump({f"cam{n}": camera for n, camera in enumerate(cameras)}))
    return path


def test_cameras_are_found_in_natural_order(tmp_path):
    messages = [
        *images("/cam10/image_raw", "/cam2/image_raw"),
        bags.compressed("/cam2/image_raw/compressed", 1, BLANK),
    ]
    bag = bags.write(tmp_path / "bag", messages + images("/events", encoding="64FC1"))
    assert topics_in(bag) == ["/cam2/image_raw", "/cam10/image_raw"]
    assert "64FC1" in info(bag)["warnings"][0]


def test_a_doubt_asks_for_the_topics(tmp_path):
    bag = bags.write(tmp_path / "one", images("/cam/image_raw", "/cam/image_rect"))
    assert "--topics, from /cam/image_raw (4 images), /cam/image_rect" in error_of("info", bag)
    assert topics_in(bag, "--topics", "cam/image_rect") == ["/cam/image_rect"]
    assert "no images on /cam/image;" in error_of("info", bag, "--topics", "/cam/image")

    bag = bags.write(tmp_path / "two", images("/front/image", "/back/image"))
    unnamed = camchain(tmp_path / "unnamed.yaml", None, None)
    named = camchain(tmp_path / "named.yaml", "/front/image", "/back/image")
    assert "which topic is which" in error_of("info", bag, "--calib", unnamed)
    assert topics_in(bag, "--calib", unnamed, "--topics", "/front/image,/back/image") == topics_in(
        bag, "--calib", named
    )
    swapped = info(bag, "--calib", named, "--topics", "/back/image", "/front/image")["cameras"]
    assert swapped[1]["cam_from_cam0"][0][3] == 0.1


def test_only_registered_depth_is_taken_unasked(tmp_path):
    depth = bags.image("/depth/image_raw", 100 * MS, BLANK.astype("<u2"), "16UC1", frame="depth")
    bag = bags.write(tmp_path / "bag", [*images("/rgb/image_raw", frame="rgb"), depth])
    assert not info(bag)["depth"]
    assert "/depth/image_raw" in info(bag)["warnings"][0]
    assert info(bag, "--topics", "/rgb/image_raw,/depth/image_raw")["depth"]


def test_stamps_that_do_not_advance_give_way_to_the_time_of_recording(tmp_path):
    found = info(bags.write(tmp_path / "bag", images("/image", stamp_ns=0), "sqlite"))
    assert found["cameras"][0]["rate_hz"] == pytest.approx(10)
    assert "do not advance" in found["warnings"][0]


@pytest.mark.parametrize("kind", ["ros1", "sqlite", "mcap-big-endian"])
def test_rectified_topics_use_the_projection_matrix(tmp_path, kind):
    turn = Rotation.from_rotvec([0, 0.1, 0]).as_matrix()
    messages = [
        bags.camera_info("/left/camera_info", LENS, raw=RAW),
        bags.camera_info("/right/camera_info", LENS, baseline=0.2, raw=RAW, rotation=turn),
        *images("/left/image_raw", "/right/image_raw", "/left/image_rect", "/right/image_rect"),
    ]
    bag = bags.write(tmp_path / "bag", messages, kind)
    for name, fx, coefficients, rotation in [
        ("raw", 60, RAW["distortion_coeffs"], turn.T),
        ("rect", 50, [], np.eye(3)),
    ]:
        right = info(bag, "--topics", f"/left/image_{name},/right/image_{name}")["cameras"][1]
        assert (right["fx"], right["coefficients"]) == (fx, coefficients)
        assert np.array(right["cam_from_cam0"])[:3] == pytest.approx(
            rotation @ np.c_[np.eye(3), [-0.2, 0, 0]]
        )


def test_binning_scales_the_lens(tmp_path):
    sensor = {"intrinsics": [100, 102, 64.5, 48.5], "resolution": [128, 96]}
    messages = [bags.camera_info("/camera_info", sensor, binning=2), *images("/image_raw")]
    [camera] = info(bags.write(tmp_path / "bag", messages))["cameras"]
    assert [camera[key] for key in ("fx", "fy", "cx", "cy")] == LENS["intrinsics"]


def pair(baseline=0.0):
    infos = [
        bags.camera_info("/a/camera_info", LENS, "a"),
        bags.camera_info("/b/camera_info", LENS, "b", baseline),
    ]
    return infos + images("/a/image", frame="a") + images("/b/image", frame="/b")


@pytest.mark.parametrize("kind", ["ros1", "mcap"])
def test_tf_static_places_the_cameras(tmp_path, kind):
    links = [
        bags.tf_static("base", "a", (1, 0, 0)),
        bags.tf_static("base", "mount", (1, 0, -0.5), (0, 1, 0, 0)),
        bags.tf_static("mount", "b", (0.2, 0, 0)),
    ]
    rear = info(bags.write(tmp_path / "bag", pair() + links, kind))["cameras"][1]
    assert np.array(rear["cam_from_cam0"])[:3] == pytest.approx(np.c_[np.diag([-1, 1, -1]), [-0.2, 0, -0.5]])


def test_a_bag_that_says_too_little_or_contradicts_itself_is_named(tmp_path):
    found = info(bags.write(tmp_path / "unplaced", pair()))
    assert found["cameras"][0]["fx"] is None
    assert "/tf_static" in found["warnings"][0]
    apart = bags.tf_static("a", "b", (0.5, 0, 0))
    assert "0.200 m in P contradicts the 0.500" in error_of(
        "info", bags.write(tmp_path / "both", [*pair(0.2), apart])
    )
    cycle = [*pair(), apart, bags.tf_static("b", "a", (0, 0, 0))]
    assert "cycle" in error_of("info", bags.write(tmp_path / "cycle", cycle))
    assert "no whole message" in error_of("info", bags.write(tmp_path / "imageless", [apart]))
