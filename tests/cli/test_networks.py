"""Each geometry model through `anyrig run`. Their weights are seeded, so what they say must be refused."""

import subprocess

import pytest
from command import ANYRIG, anyrig, error_of, summary_of

SEEDER = ANYRIG.with_name("anyrig-nn")
GEOMETRY = ["da3-tiny", "vggt-tiny", "omega-tiny", "loger-tiny", "loger-star-tiny"]

pytestmark = pytest.mark.skipif(not SEEDER.exists(), reason="the networks have not been built")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("networks")


@pytest.fixture(scope="module")
def model(folder):
    def seed(name):
        path = folder / f"{name}.safetensors"
        if not path.exists():
            subprocess.run([SEEDER, "seed", name, path], check=True, capture_output=True)
        return path

    return seed


@pytest.fixture(scope="module")
def drive(folder):
    anyrig("simulate", "--rig", "stereo", "--size", "0.3", "--length", "40", "-o", folder / "drive")
    return folder / "drive"


@pytest.fixture(scope="module")
def interrupted_drive(folder):
    """Both cameras are covered for long enough to lose tracking."""
    covers = ["--cover", "0,3,4.2", "--cover", "1,3,4.2"]
    anyrig(
        "simulate", "--rig", "stereo", "--size", "0.3", "--length", "60", *covers, "-o", folder / "covered"
    )
    anyrig("run", folder / "covered", "-o", folder / "alone")
    return folder / "covered"


def run_window(*arguments, output):
    """A run that poses nothing fails, but still writes its summary."""
    result = subprocess.run(
        [ANYRIG, "run", *arguments, "--odometry", "window", "-o", output], capture_output=True, text=True
    )
    summary = summary_of(output)
    assert result.returncode == (0 if summary["posed"] else 1), result.stderr
    return summary


@pytest.mark.parametrize("name", GEOMETRY)
def test_window_odometry_takes_nonsense_for_lost_tracking(name, model, drive, tmp_path):
    summary = run_window(drive, "--model", model(name), output=tmp_path)
    assert summary["settings"]["odometry"] == "window"
    assert summary["settings"]["model"] == str(model(name))
    assert summary["posed"] < summary["frames"] / 4
    assert any("count as lost tracking" in warning for warning in summary["warnings"])


@pytest.mark.parametrize("name", ["salad-tiny", "megaloc-tiny", "dinov2-tiny"])
def test_place_models_work_beside_a_geometry_model(name, model, interrupted_drive, folder, tmp_path):
    networks = ["--model", model("loger-tiny"), "--place-model", model(name)]
    anyrig("run", interrupted_drive, *networks, "-o", tmp_path)
    assert sum(summary_of(tmp_path)["pieces"]) == sum(summary_of(folder / "alone")["pieces"])
    assert summary_of(tmp_path)["settings"]["place_model"] == str(model(name))


def test_window_odometry_needs_no_calibration(model, drive, tmp_path):
    summary = run_window(
        drive / "cam0", drive / "cam1", "--baseline", "0.54", "--model", model("da3-tiny"), output=tmp_path
    )
    assert summary["settings"]["cameras"] == 2
    assert summary["time_s"]["calibration"] < summary["time_s"]["odometry"]


@pytest.mark.parametrize("name", GEOMETRY)
def test_nonsense_changes_nothing_under_the_sparse_odometry(name, model, interrupted_drive, folder, tmp_path):
    anyrig("run", interrupted_drive, "--model", model(name), "-o", tmp_path)
    assert (tmp_path / "trajectory.tum").read_bytes() == (folder / "alone/trajectory.tum").read_bytes()
    assert summary_of(tmp_path)["pieces"] == summary_of(folder / "alone")["pieces"]
    assert (tmp_path / "map.db").stat().st_size > (folder / "alone/map.db").stat().st_size


def test_merge_takes_a_geometry_network_and_maps_without_pictures(model, drive, tmp_path):
    network = ["--model", model("da3-tiny")]
    anyrig("run", drive, *network, "--dense", "-o", tmp_path / "a")
    anyrig("run", drive, "-o", tmp_path / "b")
    result = anyrig("merge", tmp_path / "a", tmp_path / "b", *network, "-o", tmp_path / "both")
    assert summary_of(tmp_path / "both")["groups"] == [["a", "b"]]
    assert "The network registered 0 of" in result.stdout


def test_refuses_a_missing_or_unfit_model_before_it_writes(model, drive, tmp_path):
    run = ["run", drive, "-o", tmp_path / "run", "--odometry", "window"]
    assert "--model" in error_of(*run)
    assert "not a geometry model" in error_of(*run, "--model", model("salad-tiny"))
    (tmp_path / "notes.txt").write_text("not a checkpoint")
    assert "notes.txt" in error_of(*run, "--model", tmp_path / "notes.txt")
    assert not (tmp_path / "run").exists()
