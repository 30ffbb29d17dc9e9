"""One stereo rig, written as each calibration tool would. Each writer returns its files' texts by name."""

import json

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

SIZE = [64, 48]
LENSES = [[50.0, 51.0, 31.5, 24.25], [52.0, 53.0, 32.5, 23.0]]
DISTORTION = [-0.2, 0.05, 0.001, -0.002]
RIGHT_FROM_LEFT = np.eye(4)
RIGHT_FROM_LEFT[:3] = np.c_[Rotation.from_rotvec([0.01, -0.05, 0.02]).as_matrix(), [-0.12, 0.003, 0.004]]
ROTATION, TRANSLATION = RIGHT_FROM_LEFT[:3, :3], RIGHT_FROM_LEFT[:3, 3]
BODY_FROM_LEFT = np.array([[0, 0, 1, 0.5], [-1, 0, 0, 0.1], [0, -1, 0, 1], [0, 0, 0, 1]])
BODY_FROM_CAMS = [BODY_FROM_LEFT, BODY_FROM_LEFT @ np.linalg.inv(RIGHT_FROM_LEFT)]


def matrix_of(lens):
    return np.array([[lens[0], 0, lens[2]], [0, lens[1], lens[3]], [0, 0, 1]])


def table(matrix):
    rows, cols = np.atleast_2d(matrix).shape
    return {"rows": rows, "cols": cols, "data": np.ravel(matrix).astype(float).tolist()}


def opencv_yaml(fields):
    def text(value):
        if isinstance(value, np.ndarray):
            return "!!opencv-matrix" + "".join(
                f"\n   {k}: {v}" for k, v in (table(value) | {"dt": "d"}).items()
            )
        return json.dumps(value)

    return "%YAML:1.0\n---\n" + "".join(f"{key}: {text(value)}\n" for key, value in fields.items())


def kalibr_camera(lens):
    distortion = {"distortion_model": "radtan", "distortion_coeffs": DISTORTION}
    return {"camera_model": "pinhole", "intrinsics": lens, "resolution": SIZE} | distortion


def kalibr():
    poses = [{"T_cam_imu": np.linalg.inv(pose).tolist()} for pose in BODY_FROM_CAMS]
    return {"rig": yaml.dump({f"cam{n}": kalibr_camera(LENSES[n]) | poses[n] for n in (0, 1)})}


def euroc():
    return {
        f"sensor{n}": yaml.dump(kalibr_camera(LENSES[n]) | {"T_BS": table(BODY_FROM_CAMS[n])}) for n in (0, 1)
    }


def rectifications():
    """For each camera, R and P."""
    right_in_left = -ROTATION.T @ TRANSLATION
    turn = Rotation.align_vectors([[1, 0, 0]], [right_in_left])[0].as_matrix()
    shifts = [0, -np.linalg.norm(TRANSLATION)]
    projections = [matrix_of([45, 45, 32, 24]) @ np.c_[np.eye(3), [shift, 0, 0]] for shift in shifts]
    return list(zip([turn, turn @ ROTATION.T], projections, strict=True))


def camera_info():
    def fields(lens, r, p):
        matrices = {"camera": matrix_of(lens), "rectification": r, "projection": p}
        return {
            **{"image_width": SIZE[0], "image_height": SIZE[1], "distortion_model": "plumb_bob"},
            **{f"{name}_matrix": table(matrix) for name, matrix in matrices.items()},
            "distortion_coefficients": table([*DISTORTION, 0]),
        }

    return {f"camera{n}": yaml.dump(fields(LENSES[n], *rectifications()[n])) for n in (0, 1)}


def opencv_fields(unit_m):
    lenses = {f"M{n + 1}": matrix_of(LENSES[n]) for n in (0, 1)}
    distortions = {f"D{n}": np.array(DISTORTION + [0] * 10) for n in (1, 2)}
    return lenses | distortions, {"R": ROTATION, "T": TRANSLATION[:, None] / unit_m}


def opencv(unit_m=1):
    intrinsics, extrinsics = opencv_fields(unit_m)
    for n, (r, p) in enumerate(rectifications(), 1):
        extrinsics |= {f"R{n}": r, f"P{n}": p / [1, 1, 1, unit_m]}
    return {"intrinsics": opencv_yaml(intrinsics), "extrinsics": opencv_yaml(extrinsics)}


def opencv_xml():
    def element(name, matrix):
        rows, cols, data = table(matrix).values()
        content = f"<rows>{rows}</rows><cols>{cols}</cols><dt>d</dt>\n<data>{' '.join(map(str, data))}</data>"
        return f'<{name} type_id="opencv-matrix">\n{content}</{name}>\n'

    body = "".join(element(*field) for fields in opencv_fields(1) for field in fields.items())
    return {"stereo": f'<?xml version="1.0"?>\n<opencv_storage>\n{body}</opencv_storage>\n'}


def orb_slam3():
    fields = {"Camera.type": "PinHole", "Camera.width": SIZE[0], "Camera.height": SIZE[1]}
    for n, lens in enumerate(LENSES, 1):
        names = [f"Camera{n}.{name}" for name in ["fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2"]]
        fields |= dict(zip(names, lens + DISTORTION, strict=True))
    return {"settings": opencv_yaml(fields | {"Stereo.T_c1_c2": np.linalg.inv(RIGHT_FROM_LEFT)})}


def orb_slam2():
    fields = {"Camera.fx": 45, "Camera.fy": 45, "Camera.cx": 32, "Camera.cy": 24, "Camera.bf": 5.4}
    for side, lens, (r, p) in zip(["LEFT", "RIGHT"], LENSES, rectifications(), strict=True):
        camera = {
            "width": SIZE[0],
            "height": SIZE[1],
            "K": matrix_of(lens),
            "D": np.array(DISTORTION),
            "R": r,
            "P": p,
        }
        fields |= {f"{side}.{name}": value for name, value in camera.items()}
    return {"settings": opencv_yaml(fields).replace("data: [", "data:[")}


def basalt():
    def pose(matrix):
        numbers = [*matrix[:3, 3], *Rotation.from_matrix(matrix[:3, :3]).as_quat()]
        return dict(zip(["px", "py", "pz", "qx", "qy", "qz", "qw"], numbers, strict=True))

    names = ["fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"]
    lenses = [dict(zip(names, lens + DISTORTION + [0] * 4, strict=True)) for lens in LENSES]
    rig = {
        "T_imu_cam": [pose(matrix) for matrix in BODY_FROM_CAMS],
        "intrinsics": [{"camera_type": "pinhole-radtan8", "intrinsics": lens} for lens in lenses],
        "resolution": [SIZE, SIZE],
    }
    return {"calibration": json.dumps({"value0": rig}, indent="\t")}


WRITERS = [kalibr, euroc, camera_info, opencv, opencv_xml, orb_slam3, orb_slam2, basalt]
