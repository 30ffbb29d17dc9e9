"""report.html, as headless Chromium shows it."""

import contextlib
import json
import os
import re
import shutil

import pytest
from command import ROOT, anyrig
from PIL import Image
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
HOSTILE = b"<!--<script>\"'&amp;\\\xff<img src=x onerror=alert(1)><"  # and "script>" inside it
PAINTED_PIXELS = """canvas => new Uint32Array(
    canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer
).filter(Boolean).length"""


def simulate(folder, *flags):
    anyrig("simulate", "--rig", "stereo", "--size", "0.4", "--format", "pgm", "-o", folder, *flags)
    return folder


def run(folder, *inputs, status=0):
    anyrig("run", *inputs, "-o", folder, status=status)
    return json.loads((folder / "summary.json").read_text())


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("the report's page is tested in Chromium, which is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )


@contextlib.contextmanager
def opened(browser, folder, width=1280):
    """Fails on any script error, dialog or request, or on content that is wider than the window."""
    address = (folder / "report.html").as_uri()
    problems = []
    with browser.new_page(viewport={"width": width, "height": 1000}, offline=True) as page:
        for event in ["pageerror", "console", "dialog"]:
            page.on(event, lambda problem: problems.append(problem))
        page.on("request", lambda request: request.url == address or problems.append(request))
        page.goto(address)
        assert problems == []
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert not re.search("NaN|undefined|Infinity", page.inner_html("main"))
    assert problems == []


def facts_of(page):
    return page.locator("#facts b").all_inner_texts()


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("drive"), "--length", "40", "--knock", "1,2,0.5,0,0")


@pytest.mark.parametrize("width", [1280, 360])
def test_draws_a_drive_with_a_knock(browser, drive, tmp_path, width):
    frames = run(tmp_path, drive)["frames"]
    with opened(browser, tmp_path, width) as page:
        expect(page.locator("h1")).to_contain_text("Every frame was tracked")
        assert facts_of(page) == [f"{frames} of {frames}", "0", "Metres", "Moved"]
        assert page.locator("#warnings .advice").count() == page.locator("#warnings li").count() > 0
        assert float(page.inner_text("#plan-note").split()[0]) == pytest.approx(40, abs=2)
        drawn = page.locator("#plan .path").bounding_box()
        assert drawn["height"] > max(drawn["width"], 100)  # forward is up
        assert page.locator("#plan-cloud").evaluate(PAINTED_PIXELS) > 200
        assert page.locator("#mounts .turn").count() == 3
        assert page.locator("#mounts .knock").count() == 1
        expect(page.locator("#stages")).to_contain_text("Odometry")


def test_the_3d_view_turns_zooms_and_resets(browser, drive, tmp_path):
    run(tmp_path, drive)
    with opened(browser, tmp_path) as page:
        canvas = page.locator("#orbit")

        def picture():
            page.evaluate("new Promise(requestAnimationFrame)")
            return canvas.evaluate("canvas => canvas.toDataURL()")

        assert canvas.evaluate(PAINTED_PIXELS) > 1000
        first = picture()
        canvas.drag_to(canvas, target_position={"x": 50, "y": 200})
        turned = picture()
        canvas.press("+")
        assert len({first, turned, picture()}) == 3
        canvas.dblclick()
        assert picture() == first


def test_marks_a_loop(browser, tmp_path):
    recording = simulate(tmp_path / "recording", "--world", "room", "--length", "14", "--fps", "5")
    loops = run(tmp_path, recording)["loops"]
    with opened(browser, tmp_path) as page:
        assert page.locator("#plan .loop").count() == loops > 0


def test_shows_losses_and_keeps_pieces_apart(browser, tmp_path):
    covers = [
        word for span in ["1,1.15", "3,8"] for camera in "01" for word in ("--cover", f"{camera},{span}")
    ]
    pieces = run(tmp_path, simulate(tmp_path / "recording", "--length", "80", *covers))["pieces"]
    with opened(browser, tmp_path) as page:
        expect(page.locator("h1")).to_contain_text("broke into 2 pieces")
        assert page.locator("#timelines .lost").count() == 2
        shown = []
        for button, frames in zip(page.locator("#pieces button").all(), pieces, strict=True):
            expect(button).to_contain_text(f"{frames} frames")
            button.click()
            shown.append([page.locator(f"#plan .{name}").count() for name in ["start", "path", "gap"]])
        assert sorted(shown) == [[1, 1, 0], [1, 2, 1]]


def test_gives_each_robot_a_colour(browser, drive, tmp_path):
    run(tmp_path, drive)
    text = (tmp_path / "report.html").read_text()
    written = re.search('type="application/json">(.*?)</script>', text)[1]
    data = json.loads(written)
    data["robots"].append({**data["robots"][0], "name": "second"})
    trajectories = data["worlds"][0]["trajectories"]
    trajectories.append({**trajectories[0], "robot": 1})
    (tmp_path / "report.html").write_text(text.replace(written, json.dumps(data)))
    with opened(browser, tmp_path) as page:
        assert len({path.get_attribute("stroke") for path in page.locator("#plan .path").all()}) == 2
        expect(page.locator("#plan-legend")).to_contain_text("second")


def test_file_names_stay_text(browser, drive, tmp_path):
    images = shutil.copytree(drive / "cam0", tmp_path / os.fsdecode(HOSTILE) / "script>")
    shutil.copy(next(images.iterdir()), images / "stray.pgm")
    run(tmp_path, images, "--calib", drive / "rig.yaml")
    name = HOSTILE.decode(errors="replace") + "/script>"
    with opened(browser, tmp_path, 360) as page:
        assert page.inner_text("#title") == name
        assert name in page.text_content("#warnings")
        assert page.locator("img").count() == 0
        assert facts_of(page)[2] == "Not metres"
        expect(page.locator("#plan-note")).to_contain_text("units")


def test_says_that_nothing_was_tracked(browser, drive, tmp_path):
    with Image.open(next((drive / "cam0").iterdir())) as first:
        black = Image.new("L", first.size)
    (tmp_path / "black").mkdir()
    for index in range(3):
        black.save(tmp_path / f"black/{index}.png")
    run(tmp_path, tmp_path / "black", "--calib", drive / "rig.yaml", status=1)
    with opened(browser, tmp_path) as page:
        expect(page.locator("h1")).to_have_text("Nothing could be tracked.")
        expect(page.locator("#views")).to_be_hidden()


def test_all_advice_is_for_a_warning_that_exists():
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.cpp"))
    sources = re.sub(r'"\s+"', "", sources)
    phrases = re.findall(r'^  \["(.+?)",', (ROOT / "src/report/page/advice.js").read_text(), re.MULTILINE)
    assert phrases
    assert [phrase for phrase in phrases if phrase not in sources] == []
