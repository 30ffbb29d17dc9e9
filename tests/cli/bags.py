"""Writes bags with the rosbags and mcap packages, so that other people's writers judge the readers."""

import io

import numpy as np
from mcap.writer import CompressionType, IndexType
from mcap.writer import Writer as McapWriter
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

ROS1, ROS2 = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.ROS2_HUMBLE)
TF = "tf2_msgs/msg/TFMessage"
ROS1.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))
LATENCY_NS = 30_000_000  # from a header's stamp to the time of recording

ROS1_KINDS = {"ros1": None, "ros1-lz4": "LZ4", "ros1-bz2": "BZ2"}
ROS2_KINDS = {
    "sqlite": ("SQLITE3", "NONE"),
    "sqlite-zstd-file": ("SQLITE3", "FILE"),
    "sqlite-zstd-message": ("SQLITE3", "MESSAGE"),
    "mcap": ("MCAP", "NONE"),
    "mcap-zstd": ("MCAP", "STORAGE"),
    "mcap-zstd-file": ("MCAP", "FILE"),
}
MCAP_KINDS = {
    "mcap-lz4": {"compression": CompressionType.LZ4},
    "mcap-unchunked": {"use_chunking": False},
    "mcap-unindexed": {"index_types": IndexType.NONE, "repeat_channels": False, "repeat_schemas": False},
    "mcap-big-endian": {},
    "mcap-of-ros1": {},
}
KINDS = [*ROS1_KINDS, *ROS2_KINDS, *MCAP_KINDS]


# A message is its topic, its time, and a function that builds it from a store's types.
def make(store, name, *fields):
    return store.types["/msg/".join(name.split("/"))](*fields)


def header(store, time_ns, frame):
    stamp = make(store, "builtin_interfaces/Time", *divmod(time_ns, 10**9))
    return make(store, "std_msgs/Header", *([0] if store is ROS1 else []), stamp, frame)


def image(topic, time_ns, pixels, encoding="mono8", frame="", padding=0, height=None, stamp_ns=None):
    rows = np.frombuffer(pixels.tobytes(), np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, [(0, 0), (0, padding)])
    big_endian = int(pixels.dtype.byteorder == ">")
    fields = [height or len(pixels), pixels.shape[1], encoding, big_endian, rows.shape[1], rows.ravel()]
    stamp_ns = time_ns if stamp_ns is None else stamp_ns
    return topic, time_ns, lambda s: make(s, "sensor_msgs/Image", header(s, stamp_ns, frame), *fields)


def compressed(topic, time_ns, pixels, description="png", prefix=b""):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG" if "jpeg" in description else "PNG", quality=95)
    fields = [description, np.frombuffer(prefix + file.getvalue(), np.uint8)]
    return topic, time_ns, lambda s: make(s, "sensor_msgs/CompressedImage", header(s, time_ns, ""), *fields)


def camera_info(topic, lens, frame="", baseline=0.0, raw=None, rotation=None, binning=0):
    """`lens` is a Kalibr camera, and describes the rectified images if `raw` is given too."""
    fx, fy, cx, cy = lens["intrinsics"]
    p = np.array([fx, 0, cx, -fx * baseline, 0, fy, cy, 0, 0, 0, 1, 0], float)
    fx, fy, cx, cy = (raw or lens)["intrinsics"]
    k = np.array([fx, 0, cx, 0, fy, cy, 0, 0, 1], float)
    d = np.array((raw or lens).get("distortion_coeffs", []), float)
    r = np.ravel(np.eye(3) if rotation is None else rotation)

    def build(store):
        roi = make(store, "sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        fields = [*lens["resolution"][::-1], "plumb_bob", d, k, r, p, binning, binning, roi]
        return make(store, "sensor_msgs/CameraInfo", header(store, 0, frame), *fields)

    return topic, 0, build


def tf_static(parent, child, position, quaternion=(0, 0, 0, 1)):
    def build(store):
        parts = (
            make(store, "geometry_msgs/Vector3", *position),
            make(store, "geometry_msgs/Quaternion", *quaternion),
        )
        pose = make(store, "geometry_msgs/Transform", *parts)
        link = make(store, "geometry_msgs/TransformStamped", header(store, 0, parent), child, pose)
        return make(store, "tf2_msgs/TFMessage", [link])

    return "/tf_static", 0, build


def serialised(messages, kind):
    store = ROS1 if "ros1" in kind else ROS2
    for topic, time_ns, build in messages:
        message = build(store)
        name = message.__msgtype__
        if store is ROS1:
            data = store.serialize_ros1(message, name)
        else:
            data = store.serialize_cdr(message, name, little_endian="big" not in kind)
        yield topic, name, time_ns + LATENCY_NS, bytes(data)


def write_with_mcap(path, messages, kind, chunk_bytes):
    with path.open("wb") as file:
        writer = McapWriter(file, chunk_size=chunk_bytes, **MCAP_KINDS[kind])
        writer.start()
        channels = {}
        for topic, name, time_ns, data in serialised(messages, kind):
            if topic not in channels:
                schema = writer.register_schema(name, "", b"")
                channels[topic] = writer.register_channel(topic, "ros1" if "ros1" in kind else "cdr", schema)
            writer.add_message(channels[topic], time_ns, data, time_ns)
        writer.finish()


def open_writer(path, kind, chunk_bytes):
    if kind in ROS1_KINDS:
        writer = rosbag1.Writer(path)
        writer.chunk_threshold = chunk_bytes
        if ROS1_KINDS[kind]:
            writer.set_compression(writer.CompressionFormat[ROS1_KINDS[kind]])
        return writer
    storage, mode = ROS2_KINDS[kind]
    writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    return writer


def write(path, messages, kind="ros1", chunk_bytes=200_000):
    """A list of messages is put in order of time; any other iterable is written as it comes."""
    if isinstance(messages, list):
        messages = sorted(messages, key=lambda message: message[1])
    if kind in MCAP_KINDS:
        write_with_mcap(path, messages, kind, chunk_bytes)
        return path
    with open_writer(path, kind, chunk_bytes) as writer:
        connections = {}
        for topic, name, time_ns, data in serialised(messages, kind):
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic, name, typestore=ROS1 if "ros1" in kind else ROS2
                )
            writer.write(connections[topic], time_ns, data)
    return path


def file_of(bag):
    return next(path for path in bag.iterdir() if path.suffix != ".yaml") if bag.is_dir() else bag
