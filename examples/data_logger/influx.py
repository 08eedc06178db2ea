"""A real InfluxDB 1.x of the example's own: on loopback, in a given folder, reporting nothing."""

import json
import re
import shutil
import socket
import ssl
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from tlscost.errors import InputError, MeasurementError
from tlscost.profiler import processes
from tlscost.profiler.build import cache

LOOPBACK = "127.0.0.1"
NAME = "localhost"
CERTIFICATE, KEY = "certificate.pem", "key.pem"

_PATIENCE_S = 120
# Port 0 lets the system choose. The first address is that of the backup service.
_CONFIGURATION = f"""\
reporting-disabled = true
bind-address = "{LOOPBACK}:0"
[meta]
dir = "meta"
[data]
dir = "data"
wal-dir = "wal"
[monitor]
store-enabled = false
[subscriber]
enabled = false
[http]
bind-address = "{LOOPBACK}:0"
https-enabled = {{https}}
https-certificate = "{CERTIFICATE}"
https-private-key = "{KEY}"
"""


def find_influxd() -> Path:
    """The machine's own, or else Debian's, unpacked: installing it would start a public service."""
    found = shutil.which("influxd")
    if found and re.search(r"\bv1\.", processes.run([found, "version"])):
        return Path(found).absolute()
    return cache.produce(cache.cache_root() / "downloads" / "influxdb", _unpack) / "influxd"


def _unpack(folder: Path) -> None:
    advice = "Run `sudo apt-get update`, or put the influxd of InfluxDB 1.x on your PATH."
    if not shutil.which("apt-get"):
        raise InputError("this is no Debian system. Put the influxd of InfluxDB 1.x on your PATH.")
    print("Unpacking Debian's influxdb into the cache; nothing is installed.", file=sys.stderr)
    try:
        processes.run(["apt-get", "download", "influxdb"], cwd=folder)
        (package,) = folder.glob("*.deb")
        processes.run(["dpkg-deb", "--extract", package, folder / "all"])
    except processes.ToolError as error:
        raise InputError(f"apt cannot fetch the package influxdb. {advice}") from error
    (folder / "all/usr/bin/influxd").rename(folder / "influxd")
    shutil.rmtree(folder / "all")
    package.unlink()


@dataclass(frozen=True)
class Server:
    port: int
    process_id: int
    trust: ssl.SSLContext | None  # None in the clear

    def exchange(self, request: bytes) -> bytes:
        """The whole reply, up to where the server closes."""
        with socket.create_connection((LOOPBACK, self.port), _PATIENCE_S) as plain:
            line = self.trust.wrap_socket(plain, server_hostname=NAME) if self.trust else plain
            with line, line.makefile("rb") as reply:
                line.sendall(request)
                return reply.read()

    def query(self, database: str, text: str) -> list[list[object]]:
        """The rows of its one series, each after its time."""
        target = f"/query?{urlencode({'db': database, 'q': text})}"
        reply = self.exchange(f"POST {target} HTTP/1.0\r\nContent-Length: 0\r\n\r\n".encode())
        head, _, body = reply.partition(b"\r\n\r\n")
        if b" 200 " not in head.partition(b"\r\n")[0] or b'"error"' in body:
            raise MeasurementError(f"InfluxDB refused `{text}`: {body.decode(errors='replace')}")
        series = json.loads(body)["results"][0].get("series", [])
        return [row[1:] for each in series for row in each["values"]]


@contextmanager
def serving(influxd: Path, folder: Path, *, https: bool) -> Iterator[Server]:
    """One process speaks only one of HTTP and HTTPS. The data in `folder` outlives it."""
    (folder / "influxdb.conf").write_text(_CONFIGURATION.format(https=str(https).lower()))
    log = folder / "influxd.log"
    with log.open("wb") as output:
        # Any INFLUXDB_ variable of the user's would override the file.
        options = {"cwd": folder, "env": {"HOME": str(folder)}, "stdin": subprocess.DEVNULL}
        command = [str(influxd), "run", "-config", "influxdb.conf"]
        process = processes.spawn(command, stdout=output, stderr=output, **options)
    try:
        trust = ssl.create_default_context(cafile=folder / CERTIFICATE) if https else None
        yield Server(_await_port(process, log), process.pid, trust)
    finally:
        processes.stop(process)


def _await_port(process: "subprocess.Popen[bytes]", log: Path) -> int:
    deadline = time.monotonic() + _PATIENCE_S
    while process.poll() is None and time.monotonic() < deadline:
        text = log.read_text(errors="replace")
        port = re.search(rf"Listening on HTTP.*{re.escape(LOOPBACK)}:(\d+)", text)
        if port and "Listening for signals" in text:
            return int(port[1])
        time.sleep(0.02)
    last_words = log.read_text(errors="replace").strip().rpartition("\n")[2]
    raise MeasurementError(f"influxd did not start: {last_words}")
