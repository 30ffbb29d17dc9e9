"""anyrig.Tracker and anyrig.CalibrationTracker."""

import dataclasses
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import anyrig


def track(drive, frames, **options):
    tracker = anyrig.Tracker(drive.calib, **options)
    for frame in frames:
        tracker.add(*frame)
    return tracker.finish()


def assert_same(made, expected):
    assert np.array_equal(made.trajectory.world_from_cam0, expected.trajectory.world_from_cam0)
    assert np.array_equal(made.points, expected.points) and np.array_equal(made.colours, expected.colours)


def in_one_buffer(frames):
    """As a driver hands them out: in the same memory each time, and wiped in between."""
    buffer = np.empty_like(frames[0][1])
    buffers = [buffer, buffer.copy()]
    for time_ns, *images in frames:
        for target, image in zip(buffers, images, strict=True):
            target[:] = 0 if image is None else image
        yield (
            time_ns,
            *(None if image is None else target for target, image in zip(buffers, images, strict=True)),
        )
        for target in buffers:
            target[:] = 0


def test_each_frame_is_answered_and_the_end_is_the_commands(drive, tmp_path):
    tracker = anyrig.Tracker(anyrig.read_calibration(drive.calib), tmp_path)
    estimates = [tracker.add(*frame) for frame in drive.frames()]
    assert [estimate.time_ns for estimate in estimates] == drive.times_ns
    assert {estimate.status for estimate in estimates} == {"tracking"}
    for name in ["odom_from_cam0", "world_from_cam0"]:
        assert np.array([getattr(one, name) for one in estimates]) == pytest.approx(drive.truth(), abs=0.5)
    expected = anyrig.load_map(drive.run).trajectory.positions
    assert tracker.finish().trajectory.positions == pytest.approx(expected, abs=0.05)
    assert anyrig.load_map(tmp_path).trajectory.positions == pytest.approx(expected, abs=0.05)
    with pytest.raises(anyrig.Error, match="finished"):
        tracker.finish()


@pytest.mark.parametrize("delivery", ["together", "one by one", "with drops"])
def test_buffers_may_be_reused(drive, delivery):
    frames = drive.frames()
    if delivery == "one by one":
        frames = [part for t, left, right in frames for part in [(t, left, None), (t + 1000, None, right)]]
    elif delivery == "with drops":
        frames = [(t, left, None if i % 3 == 2 else right) for i, (t, left, right) in enumerate(frames)]
    made = track(drive, in_one_buffer(frames))
    assert_same(made, track(drive, frames))
    assert made.trajectory.positions == pytest.approx(drive.truth()[:, :3, 3], abs=0.5)


def test_any_layout_gives_the_same_and_a_crop_is_not_copied(drive):
    def coloured(grey):
        return np.dstack([grey, grey, grey // 2])

    frames = [(t, coloured(left), coloured(right)) for t, left, right in drive.frames()[:12]]
    expected = track(drive, frames)
    assert (expected.colours[:, 0] == expected.colours[:, 2] // 2).all()
    for rearrange in [
        np.asfortranarray,
        lambda a: a[::-1].copy()[::-1],
        lambda a: a[..., ::-1].copy()[..., ::-1],
    ]:
        assert_same(
            track(drive, [(t, rearrange(left), rearrange(right)) for t, left, right in frames]), expected
        )

    halves = [(t, *np.hsplit(np.hstack(images), 2)) for t, *images in frames]
    halves[0][1].flags.writeable = False
    tracker = anyrig.Tracker(drive.calib)
    tracemalloc.start()
    for frame in halves:
        tracker.add(*frame)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < frames[0][1].nbytes / 10
    assert_same(tracker.finish(), expected)


@pytest.mark.parametrize("as_metres", [False, True])
def test_depth_gives_one_camera_its_metres(drive, as_metres):
    tracker = anyrig.Tracker(anyrig.read_calibration(drive.calib)[0])
    for time_ns, image, depth in zip(
        drive.times_ns, drive.images("cam0"), drive.images("depth"), strict=True
    ):
        if as_metres:
            tracker.add(time_ns, image, depth=np.where(depth > 0, depth / 256, np.nan))
        else:
            tracker.add(time_ns, image, depth=depth, depth_scale=256)
    made = tracker.finish()
    assert made.is_metric
    assert made.trajectory.positions == pytest.approx(drive.truth()[:, :3, 3], abs=0.3)


def test_a_refused_frame_leaves_the_tracker_usable(drive):
    first, (time_ns, left, right) = drive.frames()[:2]
    tracker = anyrig.Tracker(drive.calib)
    tracker.add(*first)
    for message, arguments in [
        ("out of order", first),
        ("2 cameras", (time_ns, left)),
        ("camera 1 has the shape", (time_ns, left, right[1:])),
        ("camera 0 has the shape", (time_ns, np.dstack([left] * 4), right)),
        ("uint8", (time_ns, left / 255, right)),
    ]:
        with pytest.raises(anyrig.Error, match=message):
            tracker.add(*arguments)
    with pytest.raises(anyrig.Error, match="depth_scale"):
        tracker.add(time_ns, left, right, depth=left.astype(np.uint16))
    with pytest.raises(TypeError, match="nanoseconds"):
        tracker.add(0.1, left, right)
    assert tracker.add(time_ns, left, right).status == "tracking"
    lost = tracker.add(time_ns + 10**8, 0 * left, 0 * right)
    assert lost.status == "lost" and lost.world_from_cam0 is None


def test_impossible_cameras_are_refused(drive):
    left, right = anyrig.read_calibration(drive.calib)
    for message, fields in [
        ("camera 1", {"fx": -1}),
        ("kannala-brandt", {"model": "fish"}),
        ("cam_from_cam0", {"cam_from_cam0": 2 * np.eye(4)}),
    ]:
        with pytest.raises(anyrig.Error, match=message):
            anyrig.Tracker([left, dataclasses.replace(right, **fields)])


def test_two_trackers_share_a_process(drive):
    frames = drive.frames()
    with ThreadPoolExecutor(2) as pool:
        both = list(pool.map(lambda threads: track(drive, frames, threads=threads), [1, 2]))
    for made in both:
        assert_same(made, anyrig.load_map(drive.run))


def test_the_gil_is_released(drive):
    """With so long an interval, the other thread runs only if this one lets go."""
    frames = drive.frames()
    tracker = anyrig.Tracker(drive.calib, threads=1)
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: go.wait() and ran.append(True))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    other.start()
    go.set()
    for frame in frames:
        tracker.add(*frame)
    has_run = bool(ran)
    sys.setswitchinterval(interval)
    assert has_run


def test_the_calibration_tracker_finds_a_turned_camera(drive):
    left, right = anyrig.read_calibration(drive.calib)
    turn = np.radians([0.4, 0, -0.3])
    wrong = right.cam_from_cam0.copy()
    wrong[:3] = Rotation.from_rotvec(-turn).as_matrix() @ wrong[:3]
    tracker = anyrig.CalibrationTracker([left, dataclasses.replace(right, cam_from_cam0=wrong)])
    for frame in in_one_buffer(drive.frames()):
        reference, mount = tracker.add(*frame)
    assert not reference.rotation.any() and mount.state == "ok"
    assert mount.rotation == pytest.approx(turn, abs=np.radians(0.1))
    assert tracker.cameras[1].cam_from_cam0 == pytest.approx(right.cam_from_cam0, abs=np.radians(0.15))
