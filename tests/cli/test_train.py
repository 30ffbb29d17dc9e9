"""anyrig train streamrig, and runs of the models that it writes."""

import json
import math
import re
import signal
import struct
import subprocess

import pytest
from command import ANYRIG, anyrig, error_of, summary_of

LENS = (
    "camera_model: pinhole, intrinsics: [200, 200, 111.5, 111.5], resolution: [224, 224], "
    "distortion_model: none, distortion_coeffs: []"
)
QUICK = ["--threads", "1", "--stage1-steps", "4", "--steps", "4"]


def slalom(folder, seed):
    """One camera along 150 m of bends."""
    x = z = 0.0
    rows = []
    for frame in range(150):
        heading = 0.5 * math.sin(frame / 11 + 2 * seed) + 0.1 * math.sin(frame / 3.1 + seed)
        rows.append(f"{frame / 10} {x} 0 {z} 0 {math.sin(heading / 2)} 0 {math.cos(heading / 2)}\n")
        x, z = x + math.sin(heading), z + math.cos(heading)
    path, rig, out = folder / "path.tum", folder / "rig.yaml", folder / f"drive{seed}"
    path.write_text("".join(rows))
    rig.write_text(f"cam0: {{{LENS}}}\n")
    anyrig("simulate", "-o", out, "--rig", rig, "--path", path, "--seed", str(seed), "--format", "pgm")
    return out


def seeded(name, path):
    subprocess.run([ANYRIG.with_name("anyrig-nn"), "seed", name, path], check=True, capture_output=True)
    return path


def extract(source, target, rename):
    """Copies the tensors of a safetensors file that get a name."""
    data = source.read_bytes()
    start = 8 + struct.unpack("<Q", data[:8])[0]
    old = json.loads(data[8:start])
    header, body = {"__metadata__": old.pop("__metadata__")}, b""
    for name, entry in old.items():
        if rename(name):
            values = data[start:][slice(*entry["data_offsets"])]
            header[rename(name)] = entry | {"data_offsets": [len(body), len(body) + len(values)]}
            body += values
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    target.write_bytes(struct.pack("<Q", len(text)) + text + body)
    return target


@pytest.fixture(scope="module")
def stereo(tmp_path_factory):
    out = tmp_path_factory.mktemp("train") / "stereo"
    anyrig("simulate", "-o", out, "--rig", "stereo", "--size", "0.4", "--length", "24", "--format", "pgm")
    return out


@pytest.fixture(scope="module")
def dinov2(tmp_path_factory):
    return seeded("dinov2-tiny", tmp_path_factory.mktemp("train") / "dinov2.safetensors")


def test_learns_to_follow_an_unseen_drive(tmp_path, stereo):
    *seen, unseen = (slalom(tmp_path, seed) for seed in (1, 2, 3))
    model = tmp_path / "model"
    flags = ["--threads", "1", "--stage1-steps", "200", "--steps", "200", "--window", "3"]
    log = anyrig("train", "streamrig", *seen, "--validate", unseen, "-o", model, *flags).stdout
    turn_errors = [float(error) for error in re.findall(r"pairs are off by ([\d.]+)°", log)]
    assert turn_errors[-1] < 0.6 * turn_errors[0]
    drift, blind = map(float, re.search(r"drift is ([\d.]+) %.* gives ([\d.]+) %", log).groups())
    assert drift < blind

    run = ["--odometry", "streamrig", "--model", model, "--odometry-only", "--threads", "1"]
    anyrig("run", unseen, "-o", tmp_path / "run", *run)
    assert summary_of(tmp_path / "run")["posed"] == 150
    score = anyrig("eval", tmp_path / "run/trajectory.tum", unseen / "truth.tum", "--json").stdout
    assert json.loads(score)["drift_pct"] < blind
    assert "for a rig of 1 camera, and the recording has 2" in error_of(
        "run", stereo, "-o", tmp_path / "no", *run
    )


def test_resumes_after_a_kill_with_a_run_as_its_labels(tmp_path, stereo, dinov2):
    anyrig("run", stereo, "-o", tmp_path / "run", "--odometry-only")
    train = ["train", "streamrig", tmp_path / "run", "--front-end", dinov2, *QUICK[:-1], "12", "-o"]
    anyrig(*train, tmp_path / "steady")
    with subprocess.Popen(
        [ANYRIG, *train, tmp_path / "killed"], stdout=subprocess.PIPE, text=True
    ) as process:
        next(line for line in process.stdout if line.startswith("stage-2"))
        process.send_signal(signal.SIGKILL)
    assert "other data or settings" in error_of(*train, tmp_path / "killed", "--seed", "2")
    assert "stage-2 resumes" in anyrig(*train, tmp_path / "killed").stdout
    steady, killed = ((tmp_path / name / "model.safetensors").read_bytes() for name in ("steady", "killed"))
    assert steady == killed
    assert "--overwrite" in error_of(*train, tmp_path / "killed")


def test_takes_map_anything_and_a_back_end_alone(tmp_path, stereo):
    whole = seeded("streamrig-tiny", tmp_path / "whole.safetensors")
    front = extract(whole, tmp_path / "front.safetensors", lambda name: name.partition("front_end.")[2])
    back = extract(whole, tmp_path / "back.safetensors", lambda name: "front_end" not in name and name)
    flags = ["--front-end", front, "--threads", "1"]
    # Seeded weights load and run, and the images contradict what they say.
    run = [ANYRIG, "run", stereo, "-o", tmp_path / "run", "--odometry", "streamrig", "--model", back, *flags]
    assert "did not bear out" in subprocess.run(run, capture_output=True, text=True).stderr
    flags += ["--start", back, "--steps", "2", "--window", "3"]
    assert "The model is" in anyrig("train", "streamrig", stereo, "-o", tmp_path / "model", *flags).stdout


def test_refuses_labels_that_do_not_fit(tmp_path, stereo, dinov2):
    def refusal(*words):
        return error_of("train", "streamrig", *words, "--front-end", dinov2, "-o", tmp_path / "model", *QUICK)

    late = tmp_path / "late.tum"
    late.write_text("900 0 0 0 0 0 0 1\n901 0 0 1 0 0 0 1\n")
    assert "on the images' clock" in refusal(stereo, "--poses", late)
    assert "one for each" in refusal(stereo, stereo, "--poses", late)
    anyrig("run", stereo / "cam0", "--calib", stereo / "rig.yaml", "-o", tmp_path / "mono", "--odometry-only")
    assert "no trajectory in metres" in refusal(tmp_path / "mono")
    assert "has 1" in refusal(
        stereo, tmp_path / "mono", "--poses", stereo / "truth.tum", stereo / "truth.tum"
    )
