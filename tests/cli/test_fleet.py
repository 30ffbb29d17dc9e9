"""anyrig serve, run --fleet and send, as separate processes on loopback."""

import contextlib
import json
import os
import re
import sqlite3
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import zenoh
from command import ANYRIG, ROOT, anyrig, contents, error_of, summary_of
from fleet_network import Proxy, free_endpoint, wait_until
from scipy.spatial.transform import Rotation

CUT_S = float(os.environ.get("ANYRIG_CUT_S", "2"))


def records_of(folder):
    with contextlib.closing(sqlite3.connect(f"file:{folder}/map.db?mode=ro", uri=True)) as database:
        return database.execute("SELECT kind, data FROM records ORDER BY id").fetchall()


def cameras_of(drive, name):
    return [drive / name / "cam0", drive / name / "cam1", "--calib", drive / "rig.yaml"]


class Processes(contextlib.ExitStack):
    def start(self, *arguments):
        process = self.enter_context(
            subprocess.Popen([ANYRIG, *arguments], stderr=subprocess.PIPE, text=True)
        )
        self.callback(process.kill)
        return process

    def serve(self, folder, *flags):
        server = self.start("serve", "-o", folder, *flags)
        assert "Ctrl-C" in server.stderr.readline()
        return server


def log_of(process, status=0):
    log = process.communicate(timeout=300)[1]
    assert process.returncode == status, log
    return log


@pytest.fixture
def processes():
    with Processes() as stack:
        yield stack


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    """Robots a and b drive overlapping parts of one street; `fleet` is what an undisturbed server made."""
    drive = tmp_path_factory.mktemp("drive")
    anyrig("simulate", "-o", drive, "--rig", "stereo", "--size", "0.4", "--length", "60", "--format", "pgm")
    for camera in ("cam0", "cam1"):
        images = sorted((drive / camera).iterdir())
        for name, part in (("a", images[:48]), ("b", images[17:])):
            (drive / name / camera).mkdir(parents=True)
            for image in part:
                (drive / name / camera / image.name).symlink_to(image)
    endpoint = free_endpoint()
    with Processes() as processes:
        server = processes.serve(drive / "fleet", "--listen", endpoint, "--robots", "2")
        for name in "ab":
            run = drive / f"run-{name}"
            anyrig("run", *cameras_of(drive, name), "-o", run, "--fleet", endpoint, "--name", name)
        (drive / "server.log").write_text(log_of(server))
    return drive


def send(drive, name, endpoint):
    return ["send", drive / f"run-{name}", "--fleet", endpoint, "--name", name]


def test_two_robots_end_in_one_frame(drive):
    assert summary_of(drive / "fleet")["groups"] == [["a", "b"]]
    assert re.search(r"b +finished .*\ngroup 1: a b\n", (drive / "server.log").read_text())
    a, b = (np.loadtxt(drive / f"fleet/trajectories/{name}.tum") for name in "ab")
    truth = np.loadtxt(drive / "truth.tum")
    assert (len(a), len(b)) == (48, len(truth) - 17)

    def from_start(rows, position):
        return Rotation.from_quat(rows[0, 4:]).inv().apply(position - rows[0, 1:4])

    assert from_start(a, b[-1, 1:4]) == pytest.approx(from_start(truth, truth[-1, 1:4]), abs=0.3)
    told = summary_of(drive / "run-b")["fleet"]
    assert told["group"] == ["a", "b"]
    then = truth[np.argmin(abs(truth[:, 0] - told["time_ns"] * 1e-9)), 1:4]
    assert told["common_from_rig"][:3] == pytest.approx(from_start(truth, then), abs=0.5)


def test_little_is_sent_and_no_path(drive):
    assert summary_of(drive / "run-a")["fleet"]["bytes_sent"] < 0.3 * (drive / "run-a/map.db").stat().st_size
    assert bytes(drive) in records_of(drive / "run-a")[0][1]
    assert bytes(drive) not in (drive / "fleet/robots/a/map.db").read_bytes()


def test_a_robot_runs_on_without_a_server(drive, tmp_path):
    fleet = ["--fleet", free_endpoint(), "--name", "a", "--fleet-wait", "0.5"]
    log = anyrig("run", *cameras_of(drive, "a"), "-o", tmp_path, *fleet).stderr
    assert re.search(r"warning: .*confirmed 0 of \d+ records: cannot connect.*anyrig send", log)
    names = ["trajectory.tum", "cloud.ply", "map.db-wal"]
    assert contents(tmp_path, names) == contents(drive / "run-a", names[:2])


def test_two_kills_and_a_cut_change_nothing(drive, tmp_path, processes):
    endpoint = free_endpoint()
    serve = [tmp_path, "--listen", endpoint, "--robots", "2"]
    link = processes.enter_context(contextlib.closing(Proxy(endpoint, allowance=0)))
    patience = ["--fleet-wait", "200"]
    robots = [processes.start(*send(drive, "a", link.endpoint), *patience)]
    robots.append(processes.start(*send(drive, "b", endpoint), *patience))

    def stored():
        return len(records_of(tmp_path / "robots/a")) if (tmp_path / "robots/a/map.db").exists() else 0

    # Each server gets a submap further, and the link falls silent in the middle of the next.
    for is_killed in (True, True, False):
        server = processes.serve(*serve)
        before = stored()
        while stored() == before:
            link.allowance = link.passed + 20_000
            wait_until(link.is_cut)
        if is_killed:
            server.kill()
            server.wait()
    time.sleep(CUT_S)
    assert stored() < len(records_of(drive / "run-a"))
    link.allowance = float("inf")
    for process in (*robots, server):
        log_of(process)
    for folder in ("robots/a", "robots/b", "."):
        assert records_of(tmp_path / folder) == records_of(drive / "fleet" / folder)


def test_a_name_stays_with_its_map_which_may_go_on(drive, tmp_path, processes):
    endpoint = free_endpoint()
    server = processes.serve(tmp_path / "fleet", "--listen", endpoint)
    anyrig(*send(drive, "a", endpoint))
    server.terminate()
    log_of(server, status=130)
    first = records_of(tmp_path / "fleet/robots/a")

    server = processes.serve(tmp_path / "fleet", "--listen", endpoint)
    as_a = [*cameras_of(drive, "b"), "--fleet", endpoint, "--name", "a"]
    assert "the name a belongs to another map" in error_of("run", *as_a, "-o", tmp_path / "stranger")
    assert summary_of(tmp_path / "stranger")["posed"] == summary_of(drive / "run-b")["posed"]
    anyrig("run", *as_a, "-o", tmp_path / "on", "--map", drive / "run-a")
    server.terminate()
    assert "turned down a: the name a belongs" in log_of(server, status=130)
    both = records_of(tmp_path / "fleet/robots/a")
    assert both[: len(first)] == first
    assert len(both) == len(records_of(tmp_path / "on"))
    rows = np.loadtxt(tmp_path / "fleet/trajectories/a.tum")
    assert len(rows) == summary_of(drive / "run-a")["posed"] + summary_of(drive / "run-b")["posed"]


def test_a_killed_robot_is_sent_later_or_starts_again(drive, tmp_path, processes):
    endpoint = free_endpoint()
    fleet = ["--fleet", endpoint, "--name", "a"]
    run = ["run", *cameras_of(drive, "a"), "-o", tmp_path / "run-a", "--overwrite", *fleet]
    robot = processes.start(*run, "--threads", "1")
    log = tmp_path / "run-a/map.db-wal"
    wait_until(lambda: robot.poll() is not None or (log.exists() and log.stat().st_size > 1_000_000))
    robot.kill()
    robot.wait()
    processes.serve(tmp_path / "fleet", "--listen", endpoint)
    anyrig(*send(tmp_path, "a", endpoint))
    whole = records_of(drive / "fleet/robots/a")
    part = records_of(tmp_path / "fleet/robots/a")
    assert len(part) > 1 and part == whole[: len(part)]
    anyrig(*run)
    assert records_of(tmp_path / "fleet/robots/a") == whole


def test_depth_comes_only_on_request(drive, tmp_path, processes):
    anyrig("run", *cameras_of(drive, "a"), "-o", tmp_path / "run-a", "--dense")
    sizes = []
    for folder, flags in ((tmp_path / "sparse", []), (tmp_path / "dense", ["--dense"])):
        endpoint = free_endpoint()
        server = processes.serve(folder, "--listen", endpoint, "--robots", "1", *flags)
        anyrig(*send(tmp_path, "a", endpoint))
        log_of(server)
        sizes.append((folder / "cloud.ply").stat().st_size)
    assert sizes[1] > 5 * sizes[0] > 5000


def test_the_server_opens_one_socket(tmp_path, processes):
    endpoint = free_endpoint()
    server = processes.serve(tmp_path, "--listen", endpoint)
    files = {os.readlink(path) for path in Path(f"/proc/{server.pid}/fd").iterdir()}
    tables = [table for table in Path("/proc/net").iterdir() if table.name in ("tcp", "tcp6", "udp", "udp6")]
    rows = [row.split() for table in tables for row in table.read_text().splitlines()]
    addresses = [row[1] for row in rows if f"socket:[{row[9]}]" in files]
    assert addresses == [f"0100007F:{int(endpoint.split(':')[1]):04X}"]
    assert "cannot listen" in error_of("serve", "-o", tmp_path / "other", "--listen", endpoint)
    assert "in use by another server" in error_of("serve", "-o", tmp_path, "--listen", free_endpoint())


def open_session(**settings):
    scouting = {"multicast": {"enabled": False}, "gossip": {"enabled": False}}
    return zenoh.open(zenoh.Config.from_json5(json.dumps({**settings, "scouting": scouting})))


def open_router(endpoint):
    return open_session(mode="router", listen={"endpoints": [f"tcp/{endpoint}"]})


def test_through_a_router_that_restarts_and_carries_nonsense(drive, tmp_path, processes):
    endpoint = free_endpoint()
    with open_router(endpoint) as router:
        server = processes.serve(tmp_path, "--router", endpoint, "--robots", "2")
        anyrig(*send(drive, "a", endpoint))
        assert "another server answers" in error_of("serve", "-o", tmp_path / "other", "--router", endpoint)
        for message, reason in ((b"hello, world", b"not an anyrig"), (bytes(17 << 20), b"limit of 16 MiB")):
            (reply,) = router.get("anyrig/fleet", payload=message, timeout=60)
            assert reason in reply.ok.payload.to_bytes()
    with open_router(endpoint):
        anyrig(*send(drive, "b", endpoint))
        log_of(server)
    assert records_of(tmp_path) == records_of(drive / "fleet")


def certificates(folder):
    """Made as the manual says."""
    (recipe,) = re.findall(r"```sh\nhost=.*?\n(.*?)```", (ROOT / "docs/fleet.md").read_text(), re.DOTALL)
    folder.mkdir()
    environment = {"host": "127.0.0.1", "PATH": f"{ROOT}/.env/bin:{os.environ['PATH']}"}
    recipe = recipe.replace("DNS:", "IP:")
    subprocess.run(["sh", "-ec", recipe], cwd=folder, env=environment, check=True, capture_output=True)
    return folder


def test_tls_admits_only_the_fleets_own(drive, tmp_path, processes):
    ours, theirs = certificates(tmp_path / "ours"), certificates(tmp_path / 'their "keys"')
    endpoint = free_endpoint()
    tls = ["--tls", ours / "ca.pem", ours / "server.pem", ours / "server.key"]
    server = processes.serve(tmp_path / "fleet", "--listen", endpoint, "--robots", "1", *tls)
    stranger = [*send(drive, "b", endpoint), "--fleet-wait", "1"]
    assert "confirmed 0 of" in error_of(*stranger)
    assert "confirmed 0 of" in error_of(
        *stranger, "--tls", ours / "ca.pem", theirs / "a.pem", theirs / "a.key"
    )
    assert "confirmed 0 of" in error_of(*stranger, "--tls", theirs / "ca.pem", ours / "a.pem", ours / "a.key")
    with pytest.raises(zenoh.ZError):
        trusting = {"link": {"tls": {"root_ca_certificate": str(ours / "ca.pem")}}}
        open_session(mode="client", connect={"endpoints": [f"tls/{endpoint}"]}, transport=trusting)
    assert "no certificate" in error_of(*stranger, "--tls", ours / "ca.pem", ours / "a.key", ours / "a.pem")
    anyrig(*send(drive, "a", endpoint), "--tls", ours / "ca.pem", ours / "a.pem", ours / "a.key")
    log_of(server)
    assert [path.name for path in (tmp_path / "fleet/robots").iterdir()] == ["a"]


def test_bad_arguments_are_refused_before_anything_is_written(drive, tmp_path):
    run = ["run", *cameras_of(drive, "a"), "-o", tmp_path / "run", "--fleet", free_endpoint()]
    assert "--name" in error_of(*run)
    assert "a robot's name" in error_of(*run, "--name", "../a")
    assert "--odometry-only" in error_of(*run, "--name", "a", "--odometry-only")
    assert not (tmp_path / "run").exists()
    assert "exists already" in error_of("serve", "-o", drive / "run-a", "--listen", free_endpoint())
