"""anyrig export's formats, judged by the simulator's truth, evo and pycolmap."""

import os
import shutil
from collections import namedtuple

import numpy as np
import pycolmap
import pytest
import yaml
from command import anyrig, error_of
from evo.tools import file_interface
from PIL import Image
from scipy.interpolate import CubicSpline
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation, RotationSpline

Run = namedtuple("Run", "recording folder")
OCCUPIED, UNKNOWN, FREE = 0, 205, 254


def poses_in(path):
    return np.array(file_interface.read_tum_trajectory_file(path).poses_se3)


def times_in(path):
    return np.loadtxt(path, ndmin=2)[:, 0]


def truth_from(recording, folder):
    return poses_in(recording / "truth.tum")[0] @ np.linalg.inv(poses_in(folder / "trajectory.tum")[0])


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def lens(width, height, intrinsics, model="pinhole", distortion="none", coefficients=()):
    return {
        "camera_model": model,
        "intrinsics": [float(value) for value in intrinsics],
        "distortion_model": distortion,
        "distortion_coeffs": list(coefficients),
        "resolution": [width, height],
    }


def write_rig(path, lenses, cams_from_rig):
    for index in range(1, len(lenses)):
        lenses[index]["T_cn_cnm1"] = (cams_from_rig[index] @ np.linalg.inv(cams_from_rig[index - 1])).tolist()
    path.write_text(yaml.safe_dump({f"cam{index}": camera for index, camera in enumerate(lenses)}))
    return path


def mount(x_m, yaw_deg=0):
    rig_from_cam = np.eye(4)
    rig_from_cam[:3, :3] = Rotation.from_euler("y", yaw_deg, degrees=True).as_matrix()
    rig_from_cam[0, 3] = x_m
    return np.linalg.inv(rig_from_cam)


def make_run(folder, simulate_flags, *run_flags):
    anyrig("simulate", *simulate_flags, "--format", "pgm", "-o", folder / "recording")
    anyrig("run", folder / "recording", *run_flags, "-o", folder / "run")
    return Run(folder / "recording", folder / "run")


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    flags = ["--rig", "kitti-360", "--size", "0.3", "--length", "30", "--phase", "0,0,0.04,0.06"]
    return make_run(tmp_path_factory.mktemp("drive"), flags)


@pytest.fixture(scope="module")
def mono(tmp_path_factory):
    return make_run(tmp_path_factory.mktemp("mono"), ["--rig", "mono", "--size", "0.5", "--length", "50"])


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    """One lap with a distorted pair, a fisheye and a panoramic camera."""
    folder = tmp_path_factory.mktemp("room")
    lenses = [
        lens(320, 240, [210, 205, 165, 115], distortion="radtan", coefficients=[-0.2, 0.04, 0.001, 0]),
        lens(320, 240, [210, 210, 159.5, 119.5]),
        lens(320, 320, [100, 100, 159.5, 159.5], distortion="equidistant", coefficients=[0.01, 0, 0, 0]),
        lens(512, 256, [256 / np.pi, 256 / np.pi, 255.5, 127.5], model="equirectangular"),
    ]
    rig = write_rig(folder / "rig.yaml", lenses, [mount(0), mount(0.15), mount(0.2, 90), mount(-0.1, -90)])
    flags = ["--world", "room", "--rig", rig, "--length", "11", "--fps", "6"]
    return make_run(folder, flags, "--fixed-calibration")


@pytest.fixture(scope="module")
def room_export(room):
    anyrig("export", room.folder, "--format", "colmap,grid", "-o", room.folder.parent / "export")
    return room.folder.parent / "export"


def test_a_camera_is_posed_when_it_fired(drive, tmp_path):
    anyrig("export", drive.folder, "--format", "tum", "--camera", "0,2", "-o", tmp_path)
    assert set(files_in(tmp_path / "cameras")) == {"cam0.tum", "cam2.tum"}
    assert (tmp_path / "cameras/cam0.tum").read_bytes() == (drive.folder / "trajectory.tum").read_bytes()
    rows = (tmp_path / "cameras/cam2.tum").read_text().splitlines()
    times_ns = [int(row.split()[0].replace(".", "")) for row in rows]
    assert times_ns == sorted(int(path.stem) for path in (drive.recording / "cam2").iterdir())

    truth, truth_s = poses_in(drive.recording / "truth.tum"), times_in(drive.recording / "truth.tum")
    times_s = times_in(tmp_path / "cameras/cam2.tum")
    rotations = RotationSpline(truth_s, Rotation.from_matrix(truth[:, :3, :3]))(times_s)
    positions = CubicSpline(truth_s, truth[:, :3, 3])(times_s) + rotations.apply([-0.15, -0.3, -0.8])
    poses = truth_from(drive.recording, tmp_path) @ poses_in(tmp_path / "cameras/cam2.tum")
    assert np.linalg.norm(poses[:, :3, 3] - positions, axis=1).max() < 0.15
    assert np.abs(poses[:, :3, 2] - rotations.apply([-1, 0, 0])).max() < 0.01


def test_evo_reads_the_same_poses_in_every_format(drive, tmp_path):
    anyrig("export", "--format", "tum,kitti,euroc", drive.folder, "--level", "-o", tmp_path)
    stem = tmp_path / "cameras/cam3"
    poses, times_s = poses_in(stem.with_suffix(".tum")), times_in(stem.with_suffix(".tum"))
    euroc = file_interface.read_euroc_csv_trajectory(stem.with_suffix(".csv"))
    kitti = file_interface.read_kitti_poses_file(stem.with_suffix(".kitti"))
    np.testing.assert_allclose(euroc.poses_se3, poses, atol=1e-7)
    np.testing.assert_allclose(kitti.poses_se3, poses, atol=1e-7)
    np.testing.assert_allclose(euroc.timestamps, times_s, rtol=0, atol=1e-6)
    assert (times_in(stem.with_suffix(".times")) == times_s).all()


def reprojection_errors(model):
    return np.array(
        [
            image.project_point(model.points3D[feature.point3D_id].xyz) - feature.xy
            for image in model.images.values()
            for feature in image.points2D
        ]
    )


def check_colmap(folder, camera_count):
    model = pycolmap.Reconstruction(folder / "colmap/sparse/0")
    stored_px = model.compute_mean_reprojection_error()
    model.update_point_3d_errors()
    assert model.compute_mean_reprojection_error() == pytest.approx(stored_px, abs=1e-6)
    assert stored_px < 1
    assert np.abs(reprojection_errors(model).mean(axis=0)).max() < 0.05
    assert model.num_points3D() > 500
    assert min(point.track.length() for point in model.points3D.values()) >= 2
    assert model.num_cameras() == camera_count
    assert {image.name for image in model.images.values()} == set(os.listdir(folder / "colmap/images"))
    for image in model.images.values():
        camera = image.camera
        assert camera.model.name == "PINHOLE"
        assert list(camera.params[2:]) == [camera.width / 2, camera.height / 2]
        with Image.open(folder / "colmap/images" / image.name) as picture:
            assert (picture.mode, picture.size) == ("RGB", (camera.width, camera.height))


def test_pycolmap_loads_cameras_that_fire_apart(drive, tmp_path):
    anyrig("export", drive.folder, "--format", "colmap", "--camera", "0,2", "-o", tmp_path)
    check_colmap(tmp_path, 1 + 2)


def test_pycolmap_loads_any_lens(room_export):
    check_colmap(room_export, 1 + 1 + 2 + 4)


def test_colmap_images_are_what_ideal_cameras_would_have_seen(room, room_export, tmp_path):
    model = pycolmap.Reconstruction(room_export / "colmap/sparse/0")
    time = min(path.stem for path in (room.recording / "cam0").iterdir())
    images = sorted((image for image in model.images.values() if time in image.name), key=lambda i: i.name)
    lenses = [lens(i.camera.width, i.camera.height, i.camera.params - [0, 0, 0.5, 0.5]) for i in images]
    poses = [np.vstack([image.cam_from_world().matrix(), [0, 0, 0, 1]]) for image in images]
    rig = write_rig(tmp_path / "rig.yaml", lenses, poses)
    anyrig(
        "simulate",
        "--world",
        "room",
        "--rig",
        rig,
        "--length",
        "11",
        "--fps",
        "0.1",
        "-o",
        tmp_path / "ideal",
    )
    assert len(images) == 8
    for index, image in enumerate(images):
        ideal = np.array(Image.open(tmp_path / f"ideal/cam{index}/{time}.png"), float)
        exported = np.array(Image.open(room_export / "colmap/images" / image.name).convert("L"), float)
        gradients = np.reshape(np.gradient(ideal), (2, -1)).T
        shift_px = np.linalg.lstsq(gradients, (exported - ideal).ravel())[0]
        assert np.abs(shift_px).max() < 0.1
        assert np.corrcoef(ideal.ravel(), exported.ravel())[0, 1] > 0.95


class RoomGrid:
    """Each cell, and its distance from the route, beyond the walls and from the nearest occupied cell."""

    def __init__(self, folder, recording):
        meta = yaml.safe_load((folder / "grid.yaml").read_text())
        assert meta["free_thresh"] < (255 - UNKNOWN) / 255 < meta["occupied_thresh"]
        image = np.array(Image.open(folder / meta["image"]))
        rows, columns = np.indices(image.shape).reshape(2, -1)
        xy = np.stack([columns + 0.5, len(image) - rows - 0.5], 1) * meta["resolution"] + meta["origin"][:2]
        transform = truth_from(recording, folder)
        places = (xy @ transform[:3, :2].T + transform[:3, 3])[:, [0, 2]]
        route = poses_in(recording / "truth.tum")[:, [0, 2], 3]
        self.cells = image.ravel()
        self.from_route_m = KDTree(route).query(places)[0]
        # The simulator puts the walls 2.4 m from the route's bounds.
        self.outside_m = np.maximum(route.min(axis=0) - places, places - route.max(axis=0)).max(axis=1) - 2.4
        self.from_occupied_m = KDTree(places[self.cells == OCCUPIED]).query(places)[0]

    def share_of_walls_within(self, distance_m):
        return (self.from_occupied_m[np.abs(self.outside_m) < 0.03] < distance_m).mean()


def test_the_grid_tells_free_from_walls_and_unknown(room, room_export):
    grid = RoomGrid(room_export, room.recording)
    assert (grid.cells[grid.from_route_m < 0.3] == FREE).mean() > 0.99
    assert (grid.cells[grid.outside_m > 0.1] == FREE).sum() < 0.002 * (grid.cells == FREE).sum()
    assert (grid.cells[grid.outside_m > 0.1] == UNKNOWN).mean() > 0.95
    assert grid.share_of_walls_within(0.15) > 0.7


def test_depth_closes_the_gaps_between_landmarks(tmp_path):
    run = make_run(tmp_path, ["--world", "room", "--size", "0.5", "--length", "11", "--fps", "6"], "--dense")
    anyrig("export", run.folder, "--format", "grid", "-o", tmp_path / "grid")
    grid = RoomGrid(tmp_path / "grid", run.recording)
    assert (grid.cells[grid.from_route_m < 0.3] != OCCUPIED).all()
    assert grid.share_of_walls_within(0.06) > 0.92  # 0.86 from landmarks alone


def test_the_floor_gives_up_and_zero(room, room_export):
    transform = truth_from(room.recording, room_export)
    assert np.degrees(np.arccos(-transform[1, 2])) < 0.5
    floor_y = poses_in(room.recording / "truth.tum")[:, 1, 3].max() + 1.4
    assert transform[1, 3] == pytest.approx(floor_y, abs=0.03)


def length_of(path):
    return np.linalg.norm(np.diff(poses_in(path)[:, :3, 3], axis=0), axis=1).sum()


def test_the_camera_height_gives_one_camera_metres(mono, tmp_path):
    assert "--camera-height" in error_of("export", mono.folder, "--format", "grid", "-o", tmp_path)
    assert not files_in(tmp_path)
    anyrig("export", mono.folder, "--camera-height", "1.65", "--format", "grid,colmap", "-o", tmp_path)
    true_m = length_of(mono.recording / "truth.tum")
    assert length_of(tmp_path / "trajectory.tum") == pytest.approx(true_m, rel=0.03)
    check_colmap(tmp_path, 1)
    vertex = np.dtype([("xyz", "<f4", 3), ("rgb", "u1", 3)])
    cloud = np.frombuffer((tmp_path / "cloud.ply").read_bytes().split(b"end_header\n", 1)[1], vertex)
    points = [point.xyz for point in pycolmap.Reconstruction(tmp_path / "colmap/sparse/0").points3D.values()]
    assert KDTree(cloud["xyz"]).query(points)[0].max() < 1e-3


def test_the_camera_height_leaves_metres_alone(drive, tmp_path):
    assert "metres already" in anyrig("export", drive.folder, "--camera-height", "3", "-o", tmp_path).stdout
    assert (tmp_path / "trajectory.tum").read_bytes() == (drive.folder / "trajectory.tum").read_bytes()


def test_up_overrides_the_ground(drive, tmp_path):
    anyrig("export", drive.folder, "--up", "-2,0,0", "-o", tmp_path)
    turn = poses_in(tmp_path / "trajectory.tum")[0] @ np.linalg.inv(
        poses_in(drive.folder / "trajectory.tum")[0]
    )
    assert turn[2, :3] == pytest.approx([-1, 0, 0], abs=1e-6)


def test_says_when_there_is_no_ground(tmp_path):
    above_the_horizon = lens(620, 160, [360, 360, 310, 157])
    rig = write_rig(tmp_path / "rig.yaml", [above_the_horizon], [mount(0)])
    run, out = make_run(tmp_path, ["--rig", rig, "--length", "30"]).folder, tmp_path / "out"
    assert "no ground" in error_of("export", run, "--level", "-o", out)
    assert "no ground" in error_of("export", run, "--camera-height", "1.65", "-o", out)
    assert "principal point" in error_of("export", run, "--format", "colmap", "-o", out)
    assert "No ground" in anyrig("export", run, "--up", "0,-1,0", "-o", out).stdout


def test_one_core_gives_the_same_bytes(room, room_export, tmp_path):
    def use_one_core():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    anyrig("export", room.folder, "--format", "colmap,grid", "-o", tmp_path, preexec_fn=use_one_core)
    assert files_in(tmp_path) == files_in(room_export)


@pytest.mark.parametrize("name", ["grid.pgm", "cameras/cam1.csv", "colmap/images/cam0_1.jpg", "report.html"])
def test_replaces_only_its_own_files_and_only_when_told_to(mono, tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("earlier")
    (tmp_path / name).with_name("notes.txt").write_text("mine")
    assert name in error_of("export", mono.folder, "-o", tmp_path)
    anyrig("export", mono.folder, "-o", tmp_path, "--overwrite")
    assert not (tmp_path / name).exists()
    assert (tmp_path / name).with_name("notes.txt").exists()


def test_names_images_that_are_gone(mono, tmp_path):
    recording = shutil.copytree(mono.recording, tmp_path / "recording")
    anyrig("run", recording, "--odometry-only", "-o", tmp_path / "run")
    min((recording / "cam0").iterdir()).unlink()
    export = ["export", tmp_path / "run", "--format", "colmap", "-o"]
    assert "no longer has a readable image" in error_of(*export, tmp_path / "first")
    shutil.rmtree(recording)
    assert str(recording) in error_of(*export, tmp_path / "second")
    assert not (tmp_path / "second").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--format obj", "'obj'"),
        ("--format tum --camera 4", "from 0 to 3"),
        ("--camera 1", "--format"),
        ("--up 0,0,0", "--up"),
        ("--up 0,1", "--up"),
        ("--camera-height nan", "--camera-height"),
        ("--format grid --cell 0.001", "--cell"),
        ("--format grid --obstacle-heights 2,1", "--obstacle-heights"),
    ],
)
def test_refuses_before_writing(drive, tmp_path, flags, cause):
    assert cause in error_of("export", drive.folder, *flags.split(), "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()
