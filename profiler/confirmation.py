"""The checks on each connection, wherever it ran."""

from collections.abc import Mapping, Sequence

from tlscost.cost_model import origin_of
from tlscost.errors import MeasurementError
from tlscost.levels import LEVELS
from tlscost.measurements import Cell, Measurement
from tlscost.profiler.result_lines import Lines


class UnsupportedError(MeasurementError):
    """The build cannot run the cell."""


def not_measured(cell: Cell, engine: str, error: MeasurementError) -> Measurement:
    status = "unsupported" if isinstance(error, UnsupportedError) else "failed"
    return Measurement(cell, engine, status, str(error), origin_of(engine))


def lacking_suite(cell: Cell) -> UnsupportedError:
    lacks = f"this build of mbedTLS {cell.library} lacks the suite"
    return UnsupportedError("a suite of TLS 1.3, not of TLS 1.2" if cell.suite.is_tls13 else lacks)


def raise_any_failure(output: Mapping[str, Lines]) -> None:
    for lines in output.values():
        if lines.all("unsupported"):
            raise UnsupportedError(lines.one("unsupported")["message"])
    failures = [
        f"{peer}: {lines.all('failed')[0]['message']}"
        for peer, lines in output.items()
        if lines.all("failed")
    ]
    if failures:
        raise MeasurementError("; ".join(failures))


def confirm(cell: Cell, output: Mapping[str, Lines], transfers: Sequence[int]) -> None:
    """The harness has checked against what it was given; this checks against the cell's labels."""
    suite, level = cell.suite, LEVELS[cell.level]
    key_bits = level.curve_bits if suite.has_ec_key else level.modulus_bits
    asked = {
        "suite_id": cell.suite_id,
        "curve": cell.group if suite.agreement == "ECDH" else "none",
        "dh_bits": level.modulus_bits if suite.agreement == "DH" else 0,
        "key_bits": key_bits if suite.has_certificate else 0,
        "payload_sent": cell.payload_bytes,
        "payload_received": cell.payload_bytes,
    }
    for peer, lines in output.items():
        reported = lines.one("connected")
        for name, value in asked.items():
            if reported.get(name) != str(value):
                raise MeasurementError(f"{peer}: {name} was {reported.get(name)}, not {value}")
        if [int(line["bytes"]) for line in lines.all("transfer")] != list(transfers):
            raise MeasurementError(f"{peer}: the transfers were not those asked for")
