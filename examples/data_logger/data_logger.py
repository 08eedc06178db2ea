"""Posts one point to InfluxDB, in the clear and over TLS, and predicts both for an ESP32.

The database is the example's own, on loopback, in a temporary folder.
See docs/studies/data-logger.md.
"""

import csv
import io
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import assumptions
import influx
import typer
from assumptions import DATABASE, GROUP, OTHER_GROUP, REQUEST, SUITE

from tlscost.cli import options
from tlscost.cli.output import Format, print_rows, say
from tlscost.errors import InputError, MeasurementError, TlscostError
from tlscost.profiler import processes

_CAPTION = """\
Milliseconds from connecting until the reply is read. predicted_ms is no measurement: it comes from
instructions emulated for the esp32c3, which stand in for the ESP32's Xtensa core, and from an
assumed network. published_ms is the thesis's average of 1,000 requests on a board.
The HTTP times gave the round trip. Nothing was fitted to an HTTPS time."""
_CHOSEN = ("--suites", SUITE, "--groups", f"{GROUP},{OTHER_GROUP}")
COLUMNS = [
    *("protocol", "group", "clock_mhz", "accelerators", "published_ms", "predicted_ms"),
    *("predicted_ms_low", "predicted_ms_high", "cpu_ms"),
    *("error_percent", "in_range", "role", "origin"),
]

_TABLE = Path(__file__).with_name("table_6_1.csv")
# The connection mode that `predict` names, and the part that the published time plays.
_CASES = [
    ("http", "plain", GROUP, "fitted"),
    ("https", "full", GROUP, "held out"),
    ("https", "full", OTHER_GROUP, "other server"),
]


def data_logger(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the two results folders in this new folder."),
    ] = None,
    sdk_build: Annotated[
        bool,
        typer.Option(help="Count a build like ESP-IDF 3.3's, or else tlscost's default one."),
    ] = True,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Post one point to InfluxDB, in the clear and over TLS, and predict both for an ESP32."""
    if out and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is in use, and each run has a new key. Pass a new --out.")
    influxd = influx.find_influxd()
    build = assumptions.BUILD if sdk_build else ()
    with tempfile.TemporaryDirectory(prefix="data-logger-") as name:
        folder = Path(name)
        results = out or folder
        make_certificate(folder)
        reply_bytes = post_in_the_clear(influxd, folder)
        post_over_tls(influxd, folder, results / "host", reply_bytes)
        tlscost(
            *("run", "--target", "esp32c3", "--out", results / "emulated", *_CHOSEN),
            *("--chain", folder / influx.CERTIFICATE, "--key", folder / influx.KEY),
            *("--bytes", len(REQUEST), "--no-footprint", *build),
        )
        compared = compare(results / "emulated", reply_bytes)
    unlike = "" if sdk_build else "\nThe build is tlscost's default, and unlike the thesis's."
    print_rows(compared, COLUMNS, output_format, _CAPTION + unlike)


def make_certificate(folder: Path) -> None:
    """Self-signed RSA-2048, as in the thesis, with a name that the client can check."""
    kind = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048"]
    name = ["-subj", f"/CN={influx.NAME}", "-addext", f"subjectAltName=DNS:{influx.NAME}"]
    processes.run([*kind, *name, "-keyout", influx.KEY, "-out", influx.CERTIFICATE], cwd=folder)


def post_in_the_clear(influxd: Path, folder: Path) -> int:
    """Returns the size of the reply."""
    with influx.serving(influxd, folder, https=False) as server:
        server.query(DATABASE, f"CREATE DATABASE {DATABASE}")
        reply = server.exchange(REQUEST)
        require_points(server, 1)
    status = reply.partition(b"\r\n")[0].decode()
    say(f"In the clear: {len(REQUEST)} bytes sent, and {len(reply)} back: {status}.")
    say("The database holds 1 point.")
    return len(reply)


def post_over_tls(influxd: Path, folder: Path, out: Path, reply_bytes: int) -> None:
    (folder / "request.txt").write_bytes(REQUEST)
    with influx.serving(influxd, folder, https=True) as server:
        tlscost(
            *("run", "--connect", f"{influx.LOOPBACK}:{server.port}", "--out", out, *_CHOSEN),
            *("--ca", folder / influx.CERTIFICATE, "--server-name", influx.NAME),
            *("--request", folder / "request.txt", "--engines", "callgrind"),
        )
        measured = rows("table", out, "--metric", "instructions")
        for row in measured:
            if (row["status"], row["reply_bytes"]) != ("ok", str(reply_bytes)):
                raise MeasurementError(f"TLS got another reply than HTTP. {row['reason']}".strip())
            say(
                f"Over TLS with {row['group']}: the same request and size of reply, after a "
                f"handshake of {int(row['total']):,} instructions on this host."
            )
        # Each group connects to learn the key's curve, to meter memory, and under callgrind.
        posted = 3 * len(measured)
        require_points(server, 1 + posted)
    say(f"The database holds {1 + posted} points: 1 from the clear, and {posted} over TLS.")


def require_points(server: influx.Server, count: int) -> None:
    points = server.query(DATABASE, "SELECT one, two FROM MT")
    if points != [[1, 0]] * count:
        raise MeasurementError(f"{count} points were posted, but the database holds {points}.")


def compare(counts: Path, reply_bytes: int) -> list[dict[str, object]]:
    """The predictions for an ESP32, beside the averages of the thesis's Table 6-1."""
    with _TABLE.open(newline="") as file:
        published = list(csv.DictReader(file))
    devices = dict.fromkeys((each["clock_mhz"], each["accelerators"]) for each in published)
    predicted = {device: _predict(counts, reply_bytes, *device) for device in devices}
    return [
        {
            **_beside(each, predicted[each["clock_mhz"], each["accelerators"]][mode, group]),
            "group": group if protocol == "https" else None,
            "role": role,
        }
        for protocol, mode, group, role in _CASES
        for each in published
        if each["protocol"] == protocol
    ]


def _predict(
    counts: Path, reply_bytes: int, clock_mhz: str, accelerators: str
) -> dict[tuple[str, str], dict[str, str]]:
    found = rows(
        *("predict", counts, "--device", "esp32", "--clock", f"{clock_mhz}MHz"),
        *("--accelerators", accelerators, *_CHOSEN, "--stay-associated"),
        *("--rtt", assumptions.ROUND_TRIP, "--rate", assumptions.RATE),
        *("--bytes", len(REQUEST), "--reply-bytes", reply_bytes),
        is_quiet=True,
    )
    return {(row["way"], row["group"]): row for row in found}


def _beside(published: dict[str, str], predicted: dict[str, str]) -> dict[str, object]:
    published_ms = round(1000 * float(published["seconds"]), 1)
    typical, low, high = (float(predicted[f"latency_ms{end}"]) for end in ("", "_low", "_high"))
    return {
        "protocol": published["protocol"],
        "clock_mhz": int(published["clock_mhz"]),
        "accelerators": published["accelerators"],
        "published_ms": published_ms,
        "predicted_ms": typical,
        "predicted_ms_low": low,
        "predicted_ms_high": high,
        "cpu_ms": float(predicted["cpu_ms"]),
        "error_percent": round(100 * (typical / published_ms - 1), 1),
        "in_range": "yes" if low <= published_ms <= high else "no",
        "origin": predicted["origin"],
    }


def tlscost(*arguments: object, is_quiet: bool = False) -> str:
    """Runs it as a user would, and shows the command."""
    words = list(map(str, arguments))
    print(f"$ tlscost {shlex.join(words)}", file=sys.stderr, flush=True)
    done = subprocess.run(
        [sys.executable, "-m", "tlscost", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if is_quiet else None,
        text=True,
    )
    if done.returncode:
        raise MeasurementError(f"that command failed. {done.stderr or ''}".strip())
    return done.stdout


def rows(*arguments: object, is_quiet: bool = False) -> list[dict[str, str]]:
    output = tlscost(*arguments, "--format", "csv", is_quiet=is_quiet)
    return list(csv.DictReader(io.StringIO(output)))


if __name__ == "__main__":
    application = typer.Typer(add_completion=False, rich_markup_mode=None)
    application.command()(data_logger)
    try:
        application()
    except TlscostError as error:
        say(f"Error: {error}")
        raise SystemExit(error.exit_status) from error
