"""Finding, downloading and running models. The only servers are mocks on the loopback address."""

import contextlib
import hashlib
import http.server
import json
import os
import ssl
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from command import BIN, anyrig

COMMIT = "0123456789" * 4
pytestmark = pytest.mark.skipif(
    not (BIN / "anyrig-nn").exists(), reason="the networks are not built; `make build` builds them"
)


def call(program, *arguments, status=0, **variables):
    return anyrig(*arguments, status=status, program=BIN / program, env=os.environ | variables).stderr


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("HF_", "HUGGINGFACE_", "SSL_CERT")) or name.lower().endswith(
            ("_proxy", "_bundle")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drive")
    call(
        "anyrig",
        "simulate",
        "--rig",
        "stereo",
        "--size",
        "0.4",
        "--length",
        "15",
        "--format",
        "pgm",
        "-o",
        folder,
    )
    return folder


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "model.safetensors"
    call("anyrig-nn", "seed", "dinov2-tiny", path)
    return path


class Handler(http.server.BaseHTTPRequestHandler):
    """Hugging Face as its clients see it: the hub describes a file, and points to another server for it."""

    def do_GET(self):
        hub = self.server
        hub.requests.append(self.headers)
        if hub.refusal:
            self.answer(hub.refusal)
        elif self.path == "/api/models/maker/net/revision/main":
            files = [{"rfilename": name} for name in hub.files]
            self.answer(
                200, json.dumps({"sha": COMMIT, "siblings": files, "cardData": {"license": "mit"}}).encode()
            )
        elif self.path.startswith(f"/maker/net/resolve/{COMMIT}/"):
            described = {"X-Linked-Etag": f'"{hub.sha256}"', "X-Linked-Size": len(hub.content)}
            self.answer(302, headers=described | {"Location": f"{hub.storage.address}/blob"})
        elif self.path == "/blob":
            first = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.resumes else 0
            self.answer(
                206 if first else 200, hub.content[first:], sent=hub.cuts.pop(0) if hub.cuts else None
            )
        else:
            self.answer(404)

    def do_HEAD(self):
        self.do_GET()

    def answer(self, status, body=b"", headers=None, sent=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:sent])


@contextlib.contextmanager
def mock_server(content, tls=None):
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.address = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        server.content, server.sha256 = content, hashlib.sha256(content).hexdigest()
        server.files, server.storage = ["README.md", "model.safetensors"], server
        server.requests, server.cuts, server.resumes, server.refusal = [], [], True, None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def hub(weights, monkeypatch):
    with mock_server(weights.read_bytes()) as hub, mock_server(hub.content) as hub.storage:
        monkeypatch.setenv("HF_ENDPOINT", hub.address + "/")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        yield hub


def load(model, *flags, **variables):
    """Models are loaded first, so a run on a recording that is not there stops just after that."""
    return call("anyrig", "run", "absent", "-o", "run", "--place-model", model, *flags, status=1, **variables)


def is_loaded(said):
    return "absent" in said.splitlines()[-1]


def cached_file(cache="home/hub"):
    return Path(cache, "models--maker--net/snapshots", COMMIT, "model.safetensors")


def test_a_download_shows_the_licence_and_is_cached_where_other_clients_look(hub):
    said = load("maker/net", HF_TOKEN="secret")
    assert is_loaded(said) and "Licence of its weights: mit" in said
    assert cached_file().readlink() == Path("../../blobs", hub.sha256)
    assert cached_file().read_bytes() == hub.content
    assert Path("home/hub/models--maker--net/refs/main").read_text() == COMMIT
    assert {request["Authorization"] for request in hub.requests} == {"Bearer secret"}
    assert [request["Authorization"] for request in hub.storage.requests] == [None]
    hub.requests.clear()
    assert is_loaded(load("maker/net")) and not hub.requests


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_goes_on_where_it_stopped(hub, resumes):
    hub.storage.cuts, hub.storage.resumes = [1000, 0, 0, 0], resumes
    assert "run again to resume" in load("maker/net", HF_HUB_CACHE="cache")
    assert not cached_file("cache").exists()
    assert is_loaded(load("maker/net", HF_HUB_CACHE="cache"))
    assert hub.storage.requests[-1]["Range"] == "bytes=1000-"
    assert cached_file("cache").read_bytes() == hub.content


def test_a_download_with_the_wrong_checksum_is_deleted(hub):
    hub.storage.content = hub.content[:-1] + bytes([hub.content[-1] ^ 1])
    assert "does not match its checksum" in load("maker/net")
    assert not list(Path("home/hub/models--maker--net/blobs").iterdir())


def test_what_the_server_says_cannot_name_a_file_elsewhere(hub):
    hub.files = ["../../escaped.pt"]
    assert "leads out of its repository" in load("maker/net")
    hub.files, hub.sha256 = ["model.safetensors"], "../" * 21 + "x"
    assert "no SHA-256" in load("maker/net")
    assert not Path("home").exists()


def test_refusals_say_the_way_out(hub):
    assert "not found" in load("maker/other")
    hub.files = ["a.pt", "b.pt"]
    assert "as in maker/net/a.pt" in load("maker/net")
    hub.refusal = 401
    assert "HF_TOKEN" in load("maker/net")
    hub.requests.clear()
    assert "HF_HUB_OFFLINE" in load("maker/net", HF_HUB_OFFLINE="true")
    Path("folder").mkdir()
    for mistyped in ["folder/net", "maker/net.pt", "./maker/net", "/maker/net", "dinov3"]:
        assert "no such file" in load(mistyped)
    assert not hub.requests


def test_a_private_authority_is_trusted_only_when_named(hub):
    request = "req -x509 -newkey ed25519 -noenc -subj /CN=mock -addext subjectAltName=IP:127.0.0.1"
    openssl = Path(sys.executable).with_name("openssl")
    subprocess.run([openssl, *request.split(), "-keyout", "key.pem", "-out", "ca.pem"], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("ca.pem", "key.pem")
    with mock_server(hub.content, tls) as secure:
        assert "certificate" in load("maker/net", HF_ENDPOINT=secure.address)
        assert is_loaded(load("maker/net", HF_ENDPOINT=secure.address, REQUESTS_CA_BUNDLE="ca.pem"))


def test_a_bad_model_is_refused_before_the_output_is_touched(drive, weights):
    Path("run").mkdir()
    Path("run/trajectory.tum").write_text("precious")
    Path("half.safetensors").write_bytes(weights.read_bytes()[:100_000])
    call("anyrig-nn", "seed", "da3-tiny", "depth.safetensors")
    for flags, cause in [
        (["half.safetensors"], "half.safetensors: it is cut short"),
        (["depth.safetensors"], "not a place model"),
        ([weights, "--device", "cuda:99"], "use --device cpu"),
        ([weights, "--odometry-only"], "drop one of them"),
    ]:
        assert cause in call(
            "anyrig", "run", drive, "-o", "run", "--overwrite", "--place-model", *flags, status=1
        )
        assert Path("run/trajectory.tum").read_text() == "precious"


def test_only_a_run_with_a_model_loads_libtorch_and_maps_that_differ_say_so(drive, weights):
    assert "libtorch" not in call("anyrig", "run", drive, "-o", "plain", LD_DEBUG="files")
    assert "libtorch" in call(
        "anyrig", "run", drive, "-o", "first", "--place-model", weights, LD_DEBUG="files"
    )
    for earlier, differs in [("plain", True), ("first", False)]:
        call(
            "anyrig",
            "run",
            drive,
            "-o",
            "second",
            "--overwrite",
            "--map",
            earlier,
            "--place-model",
            weights.parent,
        )
        summary = json.loads(Path("second/summary.json").read_text())
        assert summary["in_earlier_map"]
        assert any("built-in descriptor" in warning for warning in summary["warnings"]) == differs


def test_results_do_not_depend_on_the_threads(drive, weights):
    for threads in "12":
        call("anyrig", "run", drive, "-o", threads, "--place-model", weights, "--threads", threads)
    assert Path("1/map.db").read_bytes() == Path("2/map.db").read_bytes()
