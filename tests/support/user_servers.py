"""Servers that stand for a user's. Each listens on loopback, for as long as a test needs it."""

import getpass
import shutil
import socket
import threading
from contextlib import contextmanager, suppress

import pytest

from support import read_until, started


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def mosquitto(folder, chain, key):
    program = shutil.which("mosquitto") or shutil.which("/usr/sbin/mosquitto")
    if not program:
        pytest.skip("mosquitto is not installed")
    port = free_port()
    settings = [f"user {getpass.getuser()}", "allow_anonymous true", f"listener {port} 127.0.0.1"]
    settings += [f"certfile {chain}", f"keyfile {key}"]
    (folder / "mosquitto.conf").write_text("\n".join(settings) + "\n")
    with started([program, "-c", folder / "mosquitto.conf"]) as broker:
        read_until(broker, "running")
        yield broker, port


@contextmanager
def serving(handle, host="127.0.0.1"):
    """Hands each connection to `handle`, in turn. Yields the port, and what `handle` returned."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    seen = []

    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection, suppress(OSError):
                    seen.append(None)
                    seen[-1] = handle(connection)

    with socket.create_server((host, 0), family=family) as listener:
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield listener.getsockname()[1], seen
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()
