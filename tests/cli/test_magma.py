"""MAGMA through anyrig train, merge and run, on tiny seeded networks."""

import shutil
import subprocess

import pytest
from command import ANYRIG, anyrig, error_of, summary_of

SEEDER = ANYRIG.with_name("anyrig-nn")
BACKBONES = {"omega-tiny": "vggt_omega_1b_416_reproduce.pt", "salad-tiny": "dino_salad_2048_64.ckpt"}
ROBOTS = ["first", "second", "stranger"]

pytestmark = pytest.mark.skipif(not SEEDER.exists(), reason="the networks have not been built")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two robots in one room and one in another, run without a model; their merge; seeded networks."""
    folder = tmp_path_factory.mktemp("magma")
    for name, seed, noise in zip(ROBOTS, "112", "022", strict=True):
        flags = ["--world", "room", "--size", "0.5", "--length", "2", "--format", "pgm", "--depth"]
        anyrig("simulate", *flags, "--seed", seed, "--noise", noise, "-o", folder / "seen" / name)
        anyrig("run", folder / "seen" / name, "-o", folder / name)
    anyrig("merge", *runs_in(folder), "-o", folder / "plain")
    for network, file in {"magma-tiny": "magist3r.pth", "dinov2-tiny": "dinov2.pt", **BACKBONES}.items():
        subprocess.run([SEEDER, "seed", network, folder / file], check=True)
    return folder


def runs_in(folder):
    return [folder / name for name in ROBOTS]


def training(folder, output):
    recordings = [folder / "seen/first", folder / "seen/stranger"]
    return ["train", "magma", *recordings, "--encoder", folder / "dinov2.pt", "--steps", "10", "-o", output]


def test_nonsense_from_the_published_form_bends_nothing(folder, tmp_path):
    said = anyrig("merge", *runs_in(folder), "-o", tmp_path, "--model", folder / "magist3r.pth").stdout
    assert "The network registered 0 of the " in said
    assert " of the 0 " not in said
    assert summary_of(tmp_path)["groups"] == [["first", "second"], ["stranger"]]
    for name in ROBOTS:
        trajectory = f"trajectories/{name}.tum"
        assert (tmp_path / trajectory).read_bytes() == (folder / "plain" / trajectory).read_bytes()


def test_a_trained_model_serves_run_and_merge(folder, tmp_path):
    said = anyrig(*training(folder, tmp_path / "model"), "--depth-scale", "1000").stdout
    assert "on the last recording, points are off by" in said
    shutil.copytree(folder / "seen/second", tmp_path / "seen")
    anyrig("run", tmp_path / "seen", "-o", tmp_path / "own", "--model", tmp_path / "model")
    shutil.rmtree(tmp_path / "seen")  # its map has pictures
    anyrig(
        "merge", tmp_path / "own", folder / "first", "-o", tmp_path / "both", "--model", tmp_path / "model"
    )
    assert summary_of(tmp_path / "both")["groups"] == [["first", "own"]]


def test_says_what_is_missing_before_it_writes(folder, tmp_path):
    assert "--depth-scale" in error_of(*training(folder, tmp_path / "model"))
    shutil.copy(folder / "magist3r.pth", tmp_path)
    merge = ["merge", folder / "first", "-o", tmp_path / "merged", "--model"]
    assert BACKBONES["omega-tiny"] in error_of(*merge, tmp_path / "magist3r.pth")
    assert "holds dinov2" in error_of(*merge, folder / "dinov2.pt")

    shutil.copytree(folder / "seen/second", tmp_path / "seen")
    anyrig("run", tmp_path / "seen", "-o", tmp_path / "bare")
    shutil.rmtree(tmp_path / "seen")
    assert "is gone" in error_of("merge", tmp_path / "bare", *merge[1:], folder / "magist3r.pth")
    assert not (tmp_path / "merged").exists()
