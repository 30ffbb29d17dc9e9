"""anyrig merge, and what the other commands make of a merged map."""

import lzma
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pycolmap
import pytest
from command import anyrig, error_of, summary_of
from test_export import files_in
from test_report import browser, facts_of, opened  # noqa: F401

ODD = "rover <b>é & co"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Two robots in one street, and one in another."""
    folder = tmp_path_factory.mktemp("robots")
    for name, rig, seed in [("car", "stereo", "1"), (ODD, "mono", "1"), ("stranger", "mono", "2")]:
        recording = folder / "recordings" / name
        flags = ["--rig", rig, "--seed", seed, "--size", "0.4", "--length", "25", "--format", "pgm"]
        anyrig("simulate", *flags, "-o", recording)
        anyrig("run", recording, "-o", folder / name)
    return folder


@pytest.fixture(scope="module")
def merged(runs):
    anyrig("merge", runs / "stranger", runs / ODD / "map.db", f"{runs}/car/", "-o", runs / "merged")
    return runs / "merged"


def positions(path):
    return np.loadtxt(path)[:, 1:4]


def test_puts_robots_that_met_in_one_metric_frame(merged):
    summary = summary_of(merged)
    assert summary["groups"] == [["car", ODD], ["stranger"]]
    assert summary["scale"] == "stereo"
    assert summary["robots"][2]["closest"]["robot"] in ["car", ODD]
    car, rover = (positions(merged / f"trajectories/{name}.tum") for name in ["car", ODD])
    assert np.linalg.norm(car - rover, axis=1).max() < 0.1  # they drove the same path
    assert np.linalg.norm(np.diff(rover, axis=0), axis=1).sum() == pytest.approx(25, abs=1.5)
    assert anyrig("info", merged / f"rigs/{ODD}.yaml").stdout.count("Camera") == 1


def test_exports_the_same_results_and_every_robots_images(merged, tmp_path):
    anyrig("export", merged, "-o", tmp_path, "--robot", ODD, "--format", "colmap,tum")
    exported, stored = files_in(tmp_path), files_in(merged)
    for name in ["cloud.ply", "trajectories/car.tum", "trajectories/stranger.tum", "rigs/car.yaml"]:
        assert exported[name] == stored[name]
    assert exported["trajectory.tum"] == exported["cameras/cam0.tum"] == stored[f"trajectories/{ODD}.tum"]
    model = pycolmap.Reconstruction(tmp_path / "colmap/sparse/0")
    assert model.num_cameras() == 3
    assert model.compute_mean_reprojection_error() < 1
    assert "choose from car" in error_of("export", merged, "-o", tmp_path / "x", "--robot", "van")


def test_the_report_has_a_colour_for_each_robot_and_says_why_one_is_apart(browser, merged):  # noqa: F811
    with opened(browser, merged) as page:
        assert facts_of(page)[0] == "2 of 3"
        assert "Closest came" in page.inner_text("#warnings")
        assert ODD in page.inner_text("#plan-legend")
        colours = page.locator("#plan .path").evaluate_all("all => all.map(x => getComputedStyle(x).stroke)")
        assert len(set(colours)) == 2


def test_takes_a_killed_run_an_old_format_and_odometry_alone(runs, tmp_path):
    killed = shutil.copytree(runs / "car", tmp_path / "killed")
    with closing(sqlite3.connect(killed / "map.db")) as database, database:
        database.execute("DELETE FROM records WHERE kind = 4")
    old = tmp_path / "old.db"
    old.write_bytes(lzma.decompress((Path(__file__).parent / "maps/version-1.db.xz").read_bytes()))
    anyrig("run", runs / "recordings/car", "--odometry-only", "-o", tmp_path / "blind")
    said = anyrig("merge", killed, old, tmp_path / "blind", runs / ODD, "-o", tmp_path / "merged").stderr
    assert sorted(summary_of(tmp_path / "merged")["groups"]) == [["blind"], ["killed", ODD], ["old"]]
    assert "--odometry-only" in said


def test_refuses_before_it_touches_earlier_results(runs, merged, tmp_path):
    output = shutil.copytree(merged, tmp_path / "output")
    (output / "trajectories/mine.tum").write_text("kept")
    before = files_in(output)
    (tmp_path / "broken.db").write_text("not a map")
    for inputs, cause in [
        ([runs / "car", merged], "both hold a robot named 'car'"),
        ([runs / "car", tmp_path / "broken.db"], "broken.db"),
        ([runs / "car", tmp_path / "missing"], "is missing"),
        ([output], "both an input and the output"),
    ]:
        assert cause in error_of("merge", *inputs, "-o", output, "--overwrite")
    assert "--overwrite" in error_of("merge", runs / "car", "-o", output)
    assert files_in(output) == before

    anyrig("merge", runs / "car", "-o", output, "--overwrite")
    assert sorted(path.name for path in (output / "trajectories").iterdir()) == ["car.tum", "mine.tum"]
