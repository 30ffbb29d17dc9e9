"""Loopback plumbing for the tests of the fleet."""

import contextlib
import socket
import threading
import time


def free_endpoint():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def wait_until(condition, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Proxy:
    """A link that passes only so many bytes towards the server, and then falls silent like a lost radio."""

    def __init__(self, target, allowance=float("inf")):
        self.target = ("127.0.0.1", int(target.split(":")[1]))
        self.allowance = allowance
        self.passed = 0
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.endpoint = f"127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def is_cut(self):
        return self.passed >= self.allowance

    def close(self):
        self.allowance = float("inf")
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.connect, args=self.listener.accept()[:1], daemon=True).start()

    def connect(self, robot):
        with robot, contextlib.suppress(OSError), socket.create_connection(self.target) as server:
            threading.Thread(target=self.copy, args=(server, robot, False), daemon=True).start()
            self.copy(robot, server, True)

    def copy(self, source, sink, counts):
        with contextlib.suppress(OSError):
            while data := source.recv(4096):
                while self.is_cut():
                    time.sleep(0.02)
                sink.sendall(data)
                if counts:
                    self.passed += len(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
