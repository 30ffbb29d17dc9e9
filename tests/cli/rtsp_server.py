"""A camera on this computer's loopback: RTSP over TCP, with Basic authentication, sending H.264."""

import base64
import contextlib
import re
import socket
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

FFMPEG = Path(sys.executable).parent / "ffmpeg"
SDP = (
    "v=0\r\ns=camera\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\n"
)
PAYLOAD_BYTES = 1400


def encode(frames):
    """Returns the NAL units of each frame."""
    height, width = frames[0].shape
    source = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", f"{width}x{height}", "-i", "-"]
    target = ["-c:v", "libopenh264", "-b:v", "8M", "-g", "5", "-slices", "1", "-f", "h264", "-"]
    raw = b"".join(frame.tobytes() for frame in frames)
    stream = subprocess.run([FFMPEG, *source, *target], input=raw, capture_output=True, check=True).stdout
    encoded = [[]]
    for unit in re.split(b"\0?\0\0\1", stream)[1:]:
        encoded[-1].append(unit)
        if unit[0] & 31 in (1, 5):
            encoded.append([])
    return encoded[:-1]


def fragments(unit):
    if len(unit) <= PAYLOAD_BYTES:
        return [unit]
    starts = range(1, len(unit), PAYLOAD_BYTES)
    flags = [(start == starts[0]) << 7 | (start == starts[-1]) << 6 | unit[0] & 31 for start in starts]
    return [
        bytes([unit[0] & 0xE0 | 28, flag]) + unit[start : start + PAYLOAD_BYTES]
        for start, flag in zip(starts, flags, strict=True)
    ]


class Camera:
    """Plays its frames once to each client, and hangs up. `sent` counts them."""

    def __init__(self, frames, fps, login):
        self.frames, self.fps, self.login, self.sent = encode(frames), fps, login, 0
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.host = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.address = f"rtsp://{login}@{self.host}/live"
        self.thread = threading.Thread(target=self.serve)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.thread.join()
        self.listener.close()

    def serve(self):
        with contextlib.suppress(OSError):
            while True:
                with self.listener.accept()[0] as client, contextlib.suppress(OSError):
                    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    if self.negotiate(client):
                        self.play(client)

    def negotiate(self, client):
        while request := client.recv(4096).decode():
            status, lines, body = "200 OK", "Session: 1\r\n", ""
            if base64.b64encode(self.login.encode()).decode() not in request:
                status, lines = "401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"\r\n'
            elif request.startswith("DESCRIBE"):
                lines, body = f"Content-Type: application/sdp\r\nContent-Length: {len(SDP)}\r\n", SDP
            elif request.startswith("SETUP"):
                lines += "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
            sequence = re.search(r"CSeq: \d+", request)[0]
            client.sendall(f"RTSP/1.0 {status}\r\n{sequence}\r\n{lines}\r\n{body}".encode())
            if request.startswith("PLAY"):
                return True
        return False

    def play(self, client):
        start, sequence = time.monotonic(), 0
        for index, units in enumerate(self.frames):
            time.sleep(max(0, start + index / self.fps - time.monotonic()))
            payloads = [payload for unit in units for payload in fragments(unit)]
            for number, payload in enumerate(payloads, 1):
                sequence += 1
                marker = (number == len(payloads)) << 7
                head = struct.pack(
                    ">BBHII", 0x80, marker | 96, sequence % 2**16, 1 + index * 90000 // self.fps, 1
                )
                client.sendall(b"$\0" + struct.pack(">H", len(head + payload)) + head + payload)
            self.sent = index + 1
