"""Every format of calibration gives one rig, or a message that names the cause."""

import calibration_formats as formats
import numpy as np
import pycolmap
import pytest
import yaml
from command import error_of, info
from PIL import Image


def save(folder, texts, change=lambda text: text):
    """The files have no extensions, so only their content can say what they are."""
    for name, text in texts.items():
        (folder / name).write_bytes(change(text).encode())
    return [folder / name for name in texts]


@pytest.fixture
def pair(tmp_path):
    (tmp_path / "images").mkdir()
    Image.new("L", formats.SIZE).save(tmp_path / "images/1.0.png")
    return [tmp_path / "images"] * 2


def assert_is_the_rig(found):
    for camera, lens in zip(found["cameras"], formats.LENSES, strict=True):
        assert [camera[key] for key in ("fx", "fy", "cx", "cy")] == lens
        assert np.trim_zeros(camera["coefficients"], "b") == formats.DISTORTION
    assert found["cameras"][1]["cam_from_cam0"] == pytest.approx(formats.RIGHT_FROM_LEFT, abs=1e-12)


@pytest.mark.parametrize("write", formats.WRITERS)
def test_every_format_gives_the_rig(tmp_path, pair, write):
    assert_is_the_rig(info(*pair, "--calib", *save(tmp_path, write())))
    from_notepad = save(tmp_path, write(), lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n")
    assert_is_the_rig(info(*pair, "--calib", *from_notepad))


@pytest.mark.parametrize("write", ["write_text", "write_binary"])
def test_colmap_is_half_a_pixel_off_and_has_no_scale(tmp_path, pair, write):
    model = pycolmap.Reconstruction()
    for number, (fx, fy, cx, cy) in enumerate(formats.LENSES, 1):
        parameters = [fx, fy, cx + 0.5, cy + 0.5, *formats.DISTORTION]
        model.add_camera(
            pycolmap.Camera(camera_id=number, model="OPENCV", width=64, height=48, params=parameters)
        )
    rig = pycolmap.Rig(rig_id=1)
    rig.add_ref_sensor(model.cameras[1].sensor_id)
    rig.add_sensor(model.cameras[2].sensor_id, pycolmap.Rigid3d(formats.RIGHT_FROM_LEFT[:3] * [1, 1, 1, 4]))
    model.add_rig(rig)
    getattr(model, write)(tmp_path)
    assert "arbitrary unit" in error_of("info", *pair, "--calib", tmp_path)
    assert_is_the_rig(info(*pair, "--calib", tmp_path, "--calib-unit", "0.25"))

    next(tmp_path.glob("rigs.*")).unlink()
    assert "how its cameras are mounted" in error_of("info", *pair, "--calib", tmp_path)
    assert info(pair[0], "--calib", tmp_path)["cameras"][0]["cx"] == formats.LENSES[0][2]


def test_a_length_in_no_stated_unit_is_asked_for(tmp_path, pair):
    assert "taken as metres" in info(*pair, "--calib", *save(tmp_path, formats.opencv()))["warnings"][0]
    files = save(tmp_path, formats.opencv(unit_m=0.001))
    assert "120.104 apart, in the unit of the chessboard" in error_of("info", *pair, "--calib", *files)
    assert_is_the_rig(info(*pair, "--calib", *files, "--calib-unit", "mm"))
    alone = info(*files)
    assert (alone["cameras"][1]["width"], alone["cameras"][1]["cam_from_cam0"]) == (None, None)
    assert "--calib-unit" in alone["warnings"][0]
    assert "m, cm, mm" in error_of("info", *files, "--calib-unit", "furlong")


@pytest.mark.parametrize(
    ("write", "old", "new", "cause"),
    [
        (formats.opencv, "[-0.12,", "[-0.24,", "contradicts the 0.1201 in P2"),
        (formats.opencv, "R1:", "M1:", "M1 contradicts the one in"),
        (formats.opencv, "rows: 3\n   cols: 1", "rows: 4\n   cols: 1", "contradicts its 4 rows"),
        (formats.opencv, "[50.0, 0.0,", "[50.0, 3.0,", "skew"),
        (formats.opencv, "31.5", "600.0", "principal point"),
        (formats.opencv, "0.0, 0.0]\n   dt: d\nD2", "0.0, 0.1]\n   dt: d\nD2", "tilt"),
        (formats.opencv, "\nT:", "\nU:", "no R and T"),
        (formats.opencv_xml, "</M1>", "</M2>", "not XML"),
        (formats.camera_info, "plumb_bob", "mystery", "`mystery` is not supported"),
        (formats.orb_slam3, "Camera1.fy: 51.0", "Camera1.fy: 51,0", "decimal points"),
        (formats.opencv, "\n   cols", "\n\tcols", "not tabs"),
        (formats.orb_slam3, "Camera2.k2", "Camera2.k9", "Camera2.k2 is missing"),
        (formats.basalt, '"qw"', '"qw": 3, "old"', "unit quaternion"),
        (formats.basalt, '"px": 0.5,', '"px": 500,', "unlikely to be metres"),
    ],
)
def test_a_fault_is_named(tmp_path, pair, write, old, new, cause):
    files = save(tmp_path, write(), lambda text: text.replace(old, new))
    assert cause in error_of("info", *pair, "--calib", *files)


def test_four_coefficients_from_opencv_need_their_model(tmp_path):
    fields = {"K": formats.matrix_of(formats.LENSES[0]), "D": np.array(formats.DISTORTION)}
    [file] = save(tmp_path, {"camera.yml": formats.opencv_yaml(fields)})
    assert "fisheye" in error_of("info", file)
    file.write_text(formats.opencv_yaml(fields | {"fisheye_model": 1}))
    assert info(file)["cameras"][0]["model"] == "kannala-brandt"


@pytest.mark.parametrize(("field", "cameras"), [({}, 2), ({"DepthMapFactor": 5000}, 1)])
def test_orb_slams_bf_is_a_second_camera_unless_there_is_depth(tmp_path, field, cameras):
    fields = {"Camera.fx": 50, "Camera.fy": 50, "Camera.cx": 32, "Camera.cy": 24, "Camera.bf": 10} | field
    found = info(*save(tmp_path, {"settings": formats.opencv_yaml(fields)}))["cameras"]
    assert [camera["cam_from_cam0"][0][3] for camera in found] == [0, -0.2][:cameras]


def test_the_fov_lens_is_matched_to_a_tenth_of_a_pixel(tmp_path):
    w, focal = 0.93, 300
    lens = {"camera_model": "pinhole", "intrinsics": [focal, focal, 320, 240], "resolution": [640, 480]}
    text = yaml.dump({"cam0": lens | {"distortion_model": "fov", "distortion_coeffs": [w]}})
    [camera] = info(*save(tmp_path, {"rig": text}))["cameras"]
    radius = np.linspace(0, 400)
    theta = np.arctan(np.tan(radius / focal * w) / (2 * np.tan(w / 2)))
    fitted = camera["fx"] * theta * np.polyval([*camera["coefficients"][::-1], 1], theta**2)
    assert fitted == pytest.approx(radius, abs=0.1)


def test_what_is_no_calibration_is_refused_quickly(tmp_path):
    aliases = "a: &a [" + "1," * 2000 + "]\nK: [" + "*a," * 2000 + "]\n"
    for text, cause in [
        ("a: 1", "known format"),
        ("<a>" * 10**5, "known format"),
        ("[" * 10**5, "not valid"),
        (aliases, "more numbers"),
        (" " * 2**23, "4 MiB"),
    ]:
        assert cause in error_of("info", *save(tmp_path, {"rig.yaml": text}))
